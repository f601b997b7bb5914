#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "mgmt/cci.h"
#include "mgmt/notifier.h"

namespace flitlab::serve {

using WallTime = std::chrono::steady_clock::time_point;

/// Simulated time runs ahead until all is quiet. This puts on the wall clock the waits that a client must be
/// able to see.
class Pacer {
 public:
  /// In place of the standard's 1 ms, in which a process may not get to run.
  static constexpr std::chrono::milliseconds kNotificationRepeat{50};

  /// Each background command goes on running for `time` after its work is done.
  void pace(mgmt::Cci& cci, std::chrono::nanoseconds time);
  void pace(mgmt::Notifier& notifier);

  /// Notes the waits that have begun, and ends those that are due. True if it ended any.
  bool advance(WallTime now);
  [[nodiscard]] std::optional<WallTime> next() const;

 private:
  struct Wait {
    std::function<std::uint64_t()> current;  // Tells one wait from the next. 0: there is none.
    std::function<void()> end;
    std::chrono::nanoseconds time{};
    std::uint64_t seen = 0;
    WallTime due;
  };

  std::vector<Wait> waits_;
};

}  // namespace flitlab::serve
