#pragma once

#include <array>
#include <cstdint>

namespace flitlab::wire {

/// GF(256) modulo a primitive polynomial, whose root alpha is 02h. Addition is XOR.
class GaloisField {
 public:
  constexpr explicit GaloisField(unsigned polynomial) {
    unsigned value = 1;
    for (unsigned exponent = 0; exponent < powers_.size(); ++exponent) {
      powers_[exponent] = static_cast<std::uint8_t>(value);
      logs_[value] = static_cast<std::uint8_t>(exponent);
      value = value << 1U ^ (value >= 0x80 ? polynomial : 0);
    }
  }

  /// Alpha to any power, negative ones too.
  [[nodiscard]] constexpr std::uint8_t alpha(int exponent) const {
    return powers_[static_cast<unsigned>(((exponent % kOrder) + kOrder) % kOrder)];
  }
  /// Of anything but zero.
  [[nodiscard]] constexpr int log(std::uint8_t value) const { return logs_[value]; }
  [[nodiscard]] constexpr std::uint8_t times(std::uint8_t a, std::uint8_t b) const {
    return a == 0 || b == 0 ? 0 : alpha(log(a) + log(b));
  }

  static constexpr int kOrder = 255;

 private:
  std::array<std::uint8_t, kOrder> powers_{};
  std::array<std::uint8_t, kOrder + 1> logs_{};
};

/// A 256B flit's CRC and FEC work in different fields (PCIe 6.2 §4.2.3.4.3, §4.2.3.4.4).
inline constexpr GaloisField kCrcField{0x12B};
inline constexpr GaloisField kFecField{0x11D};

}  // namespace flitlab::wire
