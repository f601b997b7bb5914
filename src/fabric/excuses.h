#pragma once

#include <cstddef>
#include <functional>
#include <vector>

#include "check/findings.h"

namespace flitlab::fabric {

class System;

/// Tells which breaches a scenario asks for: those of its vendor options at once, and those of each fault as
/// it fires.
class Excuses {
 public:
  /// Takes the index of the link, and the excuse.
  using Sink = std::function<void(std::size_t, const check::Excuse&)>;

  /// Before the system's first step. It must not be stepped once this is gone.
  Excuses(System& system, Sink sink);
  Excuses(const Excuses&) = delete;
  Excuses(Excuses&&) = delete;
  Excuses& operator=(const Excuses&) = delete;
  Excuses& operator=(Excuses&&) = delete;
  ~Excuses() = default;

 private:
  void declare_options();
  void excuse_faults(std::size_t link);
  void excuse_everywhere(const check::Excuse& excuse);

  System& system_;
  Sink sink_;
  std::vector<std::vector<bool>> excused_;  // By link and fault.
};

}  // namespace flitlab::fabric
