#pragma once

#include "base/time.h"

namespace flitlab {

/// `condition ? a : b`, for a condition that the processor cannot guess. The compiler then spares it a
/// branch.
template <typename T>
[[gnu::always_inline]] constexpr T select(bool condition, T a, T b) {
  return __builtin_expect_with_probability(static_cast<long>(condition), 1, 0.5) != 0 ? a : b;
}

template <>
[[gnu::always_inline]] constexpr Instant select(bool condition, Instant a, Instant b) {
  return Instant{Duration{select(condition, a.time_since_epoch().count(), b.time_since_epoch().count())}};
}

}  // namespace flitlab
