#pragma once

#include <cstdint>

namespace flitlab::wire {

enum class Rate : std::uint8_t { k2_5, k5, k8, k16, k32, k64 };

constexpr double gigatransfers(Rate rate) {
  return rate == Rate::k2_5 ? 2.5 : rate == Rate::k5 ? 5.0 : 2U << static_cast<unsigned>(rate);
}

enum class Coding : std::uint8_t { k8b10b, k128b130b, k1b1b };

/// PCIe 6.2 §4.2: the line code follows the rate.
constexpr Coding coding(Rate rate) {
  return rate <= Rate::k5 ? Coding::k8b10b : rate <= Rate::k32 ? Coding::k128b130b : Coding::k1b1b;
}

}  // namespace flitlab::wire
