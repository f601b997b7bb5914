#pragma once

#include <chrono>
#include <cstdint>

#include "base/time.h"

namespace flitlab::power {

/// When a port's link layers ask for L1, and what its lanes draw. The standard leaves both open.
struct Config {
  enum class Policy : std::uint8_t {
    kOff,
    kIdle,     ///< Ask after `idle` without traffic, and wake for the next message.
    kPredict,  ///< The same, but wake ahead of the time at which the next burst is expected.
  };

  Policy policy = Policy::kOff;
  Duration idle = std::chrono::microseconds{2};
  /// A sleep that is shorter doubles the idle time, and one that is longer halves it again.
  Duration break_even{};
  Duration wake_margin = std::chrono::nanoseconds{500};  ///< To be awake ahead of an expected burst.

  // Watts for each lane of one port. They are round figures, not those of any product.
  double l0_watts = 0.125;
  double l1_watts = 0.010;
  double l2_watts = 0.001;
};

}  // namespace flitlab::power
