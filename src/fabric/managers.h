#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "fabric/results.h"

namespace flitlab::fabric {

class Manager;
class System;

/// The fabric managers that a description schedules.
class Managers {
 public:
  Managers();
  Managers(const Managers&) = delete;
  Managers(Managers&&) = delete;
  Managers& operator=(const Managers&) = delete;
  Managers& operator=(Managers&&) = delete;
  ~Managers();

  /// When the traffic starts. The system must outlive it.
  void start(System& system);
  [[nodiscard]] bool done() const;
  /// While it grows, they are making progress.
  [[nodiscard]] std::uint64_t answers() const;
  /// Adds their results, and their failures as problems.
  void gather(Results& results) const;

 private:
  std::vector<std::unique_ptr<Manager>> managers_;
};

}  // namespace flitlab::fabric
