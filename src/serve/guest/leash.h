#pragma once

#include <chrono>
#include <optional>

#include "serve/pacer.h"
#include "sim/scheduler.h"

namespace flitlab::serve {

/// Runs a fabric ahead of its guests as far as it can go without them. A guest lives by the wall clock, so a
/// long timer, which is one that waits for software, must not expire at once.
class Leash {
 public:
  /// No link or device waits for longer than this on its own.
  static constexpr Duration kLongestFreeGap = std::chrono::milliseconds{100};
  /// A longer gap takes so many times as long by the wall clock. Linux takes more than 6 s over a managed
  /// removal, for which a switch allows 1 s.
  static constexpr int kSlowdown = 30;

  /// Does a few milliseconds of work at most. True if there is more to do at once.
  bool run(sim::Scheduler& scheduler, WallTime now) {
    constexpr int kEventsPerSlice = 1 << 12;
    for (int i = 0; i < kEventsPerSlice; ++i) {
      if (scheduler.next() >= kEndOfTime) {
        due_.reset();
        return false;
      }
      const Duration gap = scheduler.next() - scheduler.now();
      if (gap > kLongestFreeGap) {
        if (!due_ || held_ != scheduler.next())
          due_ = now + kSlowdown * std::chrono::ceil<std::chrono::nanoseconds>(gap);
        held_ = scheduler.next();
        if (now < *due_) return false;
      }
      scheduler.step();
    }
    return true;
  }

  /// After run() has returned false: when the timer that it holds back is due.
  [[nodiscard]] std::optional<WallTime> next() const { return due_; }

 private:
  Instant held_;
  std::optional<WallTime> due_;
};

}  // namespace flitlab::serve
