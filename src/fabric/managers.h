#pragma once

#include <cstdint>

#include "fabric/results.h"

namespace flitlab::fabric {

class System;

/// The fabric managers that a description schedules.
class Managers {
 public:
  /// When the traffic starts.
  void start(System& /*system*/) {}
  [[nodiscard]] bool done() const { return true; }
  /// While it grows, they are making progress.
  [[nodiscard]] std::uint64_t answers() const { return 0; }
  /// Adds their results, and their failures as problems.
  void gather(Results& /*results*/) const {}
};

}  // namespace flitlab::fabric
