#pragma once

#include <cstdint>
#include <string_view>

#include "base/field.h"

namespace flitlab {

/// SplitMix64's finaliser: a bijection in which every input bit reaches every output bit.
constexpr std::uint64_t mix(std::uint64_t x) {
  x = (x ^ (x >> 30U)) * 0xBF58476D1CE4E5B9U;
  x = (x ^ (x >> 27U)) * 0x94D049BB133111EBU;
  return x ^ (x >> 31U);
}

/// SplitMix64. The standard library's distributions differ between vendors, so results never use them.
class Random {
 public:
  constexpr explicit Random(std::uint64_t seed) : state_{mix(seed)} {}

  /// A stream of its own for each named part, so that adding a part leaves the others' draws alone.
  [[nodiscard]] constexpr Random fork(std::string_view name) const {
    std::uint64_t seed = state_;
    for (const char c : name) seed = mix(seed + static_cast<unsigned char>(c));
    return Random{seed};
  }

  constexpr std::uint64_t next() { return mix(state_ += 0x9E3779B97F4A7C15U); }

  /// Uniform in [0, bound).
  constexpr std::uint64_t below(std::uint64_t bound) {
    return static_cast<std::uint64_t>((Uint128{next()} * bound) >> 64U);
  }

  /// Uniform in (0, 1].
  constexpr double unit() { return static_cast<double>((next() >> 11U) + 1) * 0x1p-53; }

  bool operator==(const Random&) const = default;

 private:
  std::uint64_t state_;
};

}  // namespace flitlab
