#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <string>

namespace flitlab {

/// A byte at 128 GT/s is exact, and the range is 2.5 hours.
using Duration = std::chrono::duration<std::int64_t, std::femto>;

/// Has no now(): time is always passed in.
struct SimClock;
using Instant = std::chrono::time_point<SimClock, Duration>;

inline constexpr Instant kNever = Instant::max();
/// No run goes past this, which leaves room to add any delay to any instant of a run.
inline constexpr Instant kEndOfTime{std::chrono::hours{1}};

/// The sum, held at kEndOfTime.
constexpr Instant later(Instant start, Duration span) { return std::min(start + span, kEndOfTime); }

/// How long `bytes` take, held at the length of a run.
constexpr Duration transfer_time(double bytes, double bytes_per_second) {
  const std::chrono::duration<double> exact{bytes / bytes_per_second};
  return exact < kEndOfTime.time_since_epoch() ? std::chrono::round<Duration>(exact)
                                               : kEndOfTime.time_since_epoch();
}

constexpr double nanoseconds(Duration span) { return std::chrono::duration<double, std::nano>{span}.count(); }

/// In the largest unit that keeps a digit before the point: "1.5 us".
std::string to_string(Duration span);

}  // namespace flitlab
