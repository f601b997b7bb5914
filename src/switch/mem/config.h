#pragma once

#include <chrono>

#include "base/time.h"

namespace flitlab::sw {

/// The CXL.mem pipeline.
struct MemConfig {
  Duration latency = std::chrono::nanoseconds{12};  ///< Ports excluded.
  unsigned tlb_sets = 64;
  unsigned tlb_ways = 3;
  unsigned levels = 4;
  Duration walk = std::chrono::nanoseconds{1200};  ///< Through all the levels of the table.
  Duration invalidation = std::chrono::nanoseconds{20};
  bool deadlines = false;
  Duration read_deadline = std::chrono::microseconds{2};
  Duration update_deadline = std::chrono::microseconds{2};
};

}  // namespace flitlab::sw
