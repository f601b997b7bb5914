#pragma once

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

constexpr double nanoseconds(Duration span) { return std::chrono::duration<double, std::nano>{span}.count(); }

/// In the largest unit that keeps a digit before the point: "1.5 us".
std::string to_string(Duration span);

}  // namespace flitlab
