#pragma once

#include <array>
#include <cstdint>

namespace flitlab::wire {

/// A Galois shift register whose top bit is the output, bit 0 of each symbol first.
template <unsigned Degree, std::uint32_t Taps>
class Lfsr {
 public:
  constexpr explicit Lfsr(std::uint32_t seed) : state_{seed} {}

  /// What to XOR with the next symbol. Only the top eight bits reach the output in eight steps.
  constexpr std::uint8_t next() {
    const Step& step = kSteps[state_ >> (Degree - 8)];
    state_ = ((state_ << 8U) & kMask) ^ step.feedback;
    return step.key;
  }

  [[nodiscard]] constexpr std::uint32_t state() const { return state_; }

 private:
  struct Step {
    std::uint32_t feedback;
    std::uint8_t key;
  };

  static constexpr std::uint32_t kMask = (1U << Degree) - 1;
  static constexpr auto kSteps = [] {
    std::array<Step, 256> steps{};
    for (std::uint32_t top = 0; top < steps.size(); ++top) {
      std::uint32_t state = top << (Degree - 8);
      unsigned key = 0;
      for (unsigned bit = 0; bit < 8; ++bit) {
        const std::uint32_t out = state >> (Degree - 1);
        key |= out << bit;
        state = ((state << 1U) ^ (out * Taps)) & kMask;
      }
      steps[top] = {state, static_cast<std::uint8_t>(key)};
    }
    return steps;
  }();

  std::uint32_t state_;
};

/// x^16 + x^5 + x^4 + x^3 + 1, seeded by every COM (PCIe 6.2 §4.2.1.3).
using Scrambler8b10b = Lfsr<16, 0x0039>;
constexpr Scrambler8b10b scrambler_8b10b() { return Scrambler8b10b{0xFFFF}; }

/// x^23 + x^21 + x^16 + x^8 + x^5 + x^2 + 1, seeded after every EIEOS (PCIe 6.2 §4.2.2.4). 1b/1b uses it too.
using Scrambler128b130b = Lfsr<23, 0x21'0125>;
constexpr Scrambler128b130b scrambler_128b130b(unsigned lane) {
  constexpr std::array<std::uint32_t, 8> kSeeds{0x1DBFBC, 0x0607BB, 0x1EC760, 0x18C0DB,
                                                0x010F12, 0x19CFC9, 0x0277CE, 0x1BB807};
  return Scrambler128b130b{kSeeds[lane % kSeeds.size()]};
}

}  // namespace flitlab::wire
