#include "wire/lane_coder.h"

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <utility>

namespace flitlab::wire {
namespace {

constexpr std::uint8_t kSkp8b10b = 0x1C;  // K28.0.
constexpr std::uint8_t kSkpEnd = 0xE1;
constexpr std::uint8_t kSkpEndControl = 0x78;

constexpr unsigned parity(unsigned bits) { return static_cast<unsigned>(std::popcount(bits)) & 1U; }

/// The last three symbols of a Control SKP whose lane margining field says No Command, less the data parity.
constexpr std::array<std::uint8_t, 3> kNoMarginCommand = [] {
  constexpr unsigned kType = 0b111U << 3U;
  constexpr unsigned kPayload = 0x9C;
  constexpr unsigned kBits = kType | kPayload << 7U;
  // The bits that each bit of the Margin CRC covers (§4.2.8.2).
  constexpr std::array<unsigned, 5> kCovered{0x3E69, 0x7CD2, 0x47CD, 0x0F9A, 0x1F34};
  unsigned crc = 0;
  for (unsigned bit = 0; bit < kCovered.size(); ++bit) {
    crc |= parity(kBits & kCovered[bit]) << bit;
  }
  return std::array{static_cast<std::uint8_t>(crc),
                    static_cast<std::uint8_t>(kType | (parity(crc) ^ parity(kBits)) << 7U),
                    std::uint8_t{kPayload}};
}();

/// Each pair of bits, as PAM4 sends it.
constexpr std::uint8_t gray(std::uint8_t symbol) {
  return static_cast<std::uint8_t>(symbol ^ ((symbol >> 1U) & 0x55U));
}

}  // namespace

LaneCoder::LaneCoder(Rate rate, unsigned lane) : rate_{rate}, lane_{lane}, long_{scrambler_128b130b(lane)} {}

LaneSymbols LaneCoder::unscrambled(const OrderedSet& set, std::uint8_t length, std::uint16_t k_codes) {
  if (coding(rate_) != Coding::k8b10b) {
    for (unsigned i = 0; i < set.size(); ++i) long_.next();
    return {set};
  }
  short_ = scrambler_8b10b();
  for (unsigned i = 1; i < length; ++i) short_.next();
  return {set, length, k_codes};
}

LaneSymbols LaneCoder::training_set(const OrderedSet& set) {
  if (coding(rate_) == Coding::k8b10b) {
    return unscrambled(set, 16,
                       static_cast<std::uint16_t>(1 | (set[1] == kPad ? 2 : 0) | (set[2] == kPad ? 4 : 0)));
  }
  const bool pam4 = coding(rate_) == Coding::k1b1b;
  LaneSymbols out{set};
  for (unsigned i = 0; i < set.size(); ++i) {
    const auto scrambled = static_cast<std::uint8_t>(set[i] ^ long_.next());
    if (i != 0 && (i != 8 || !pam4)) out.symbols[i] = pam4 ? gray(scrambled) : scrambled;
  }
  if (!pam4) balance(out.symbols);
  return out;
}

void LaneCoder::balance(OrderedSet& scrambled) {
  const auto count = [&](unsigned first, unsigned end) {
    for (unsigned i = first; i < end; ++i)
      balance_ = std::clamp(balance_ + 2 * std::popcount(scrambled[i]) - 8, -511, 511);
  };
  count(0, 12);
  if (std::abs(balance_) > 31) scrambled[14] = balance_ > 0 ? 0x20 : 0xDF;
  if (std::abs(balance_) > 15) scrambled[15] = balance_ > 0 ? 0x08 : 0xF7;
  count(12, 16);
}

LaneSymbols LaneCoder::electrical_idle() {
  return unscrambled(electrical_idle_set(coding(rate_)), 4, 0x000F);
}

LaneSymbols LaneCoder::electrical_idle_exit() {
  const LaneSymbols out = unscrambled(electrical_idle_exit_set(rate_), 16, 0x7FFF);
  long_ = scrambler_128b130b(lane_);
  if (std::exchange(after_data_, false)) balance_ = 0;
  return out;
}

LaneSymbols LaneCoder::start_of_data() {
  parity_ = 0;
  return unscrambled(start_of_data_set(rate_), 16, 0);
}

LaneSymbols LaneCoder::skp(Skp kind) {
  if (coding(rate_) == Coding::k8b10b) {
    short_ = scrambler_8b10b();
    return {{kCom, kSkp8b10b, kSkp8b10b, kSkp8b10b}, 4, 0x000F};
  }
  LaneSymbols out;
  out.symbols.fill(rate_ >= Rate::k32 ? 0x99 : 0xAA);
  if (kind == Skp::kControl) {
    out.symbols[12] = kSkpEndControl;
    std::ranges::copy(kNoMarginCommand, &out.symbols[13]);
    if (parity_ != 0) out.symbols[13] |= 0xE0U;  // The port's own, and one for each retimer to replace.
  } else {
    const std::uint32_t state = long_.state();
    const std::uint32_t top = kind == Skp::kAfterData ? parity_ : ~(state >> 22U) & 1U;
    out.symbols[12] = kSkpEnd;
    out.symbols[13] = static_cast<std::uint8_t>(top << 7U | state >> 16U);
    out.symbols[14] = static_cast<std::uint8_t>(state >> 8U);
    out.symbols[15] = static_cast<std::uint8_t>(state);
  }
  if (kind == Skp::kControl || rate_ == Rate::k8) parity_ = 0;
  return out;
}

LaneSymbols LaneCoder::data(const OrderedSet& symbols) {
  LaneSymbols out{symbols};
  for (std::uint8_t& symbol : out.symbols) {
    symbol ^= coding(rate_) == Coding::k8b10b ? short_.next() : long_.next();
    parity_ ^= parity(symbol);
  }
  after_data_ = true;
  return out;
}

}  // namespace flitlab::wire
