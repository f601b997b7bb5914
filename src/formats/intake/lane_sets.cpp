#include "formats/intake/lane_sets.h"

#include <algorithm>

namespace flitlab::formats::intake {
namespace {

using wire::Coding;
using wire::OrderedSet;
using wire::Rate;
using wire::Scrambler128b130b;
using SetKind = SeenSet::Kind;

constexpr std::size_t kSetSymbols = 16;
constexpr std::uint8_t kStandardSkpEnd = 0xE1;
constexpr std::uint8_t kControlSkpEnd = 0x78;
constexpr unsigned kScramblerBits = 23;
constexpr std::size_t kFirstIdentifier = 10;

bool begins_with(ByteView symbols, ByteView start) {
  return symbols.size() >= start.size() && symbols[0] == start[0] &&
         std::ranges::equal(symbols.first(start.size()), start);
}

std::size_t run_of(ByteView symbols, std::uint8_t value, std::size_t most) {
  std::size_t size = 0;
  while (size < std::min(symbols.size(), most) && symbols[size] == value) ++size;
  return size;
}

/// 0 unless `first` begins a 128b/130b TS.
constexpr std::uint8_t identifier_after(std::uint8_t first) {
  return first == 0x1E ? 0x4A : first == 0x2D ? 0x45 : 0;
}

std::optional<SeenSet> see_skp(ByteView symbols) {
  if (symbols[0] != 0xAA && symbols[0] != 0x99) return std::nullopt;
  const std::size_t size = run_of(symbols, symbols[0], 20);
  if (size % 4 != 0 || symbols.size() < size + 4) return std::nullopt;
  if (symbols[size] != kStandardSkpEnd && symbols[size] != kControlSkpEnd) return std::nullopt;
  return SeenSet{SetKind::kSkp, Coding::k128b130b, size + 4};
}

}  // namespace

std::optional<SeenSet> see_set_8b10b(ByteView symbols) {
  if (symbols.size() < 2 || symbols[0] != wire::kCom) return std::nullopt;
  const ByteView rest = symbols.subspan(1);
  if (symbols.size() >= kSetSymbols) {
    // TS1, TS2, and the two as they arrive when the lane's polarity is inverted.
    for (const std::uint8_t identifier : std::to_array<std::uint8_t>({0x4A, 0x45, 0xB5, 0xBA})) {
      const bool modified = symbols[5] >> 6U == 3 && symbols[6] == identifier && symbols[7] == identifier;
      if (modified || std::ranges::count(symbols.subspan(6, 4), identifier) >= 3) return SeenSet{};
    }
    if (run_of(rest, 0xFC, 14) == 14) return SeenSet{SetKind::kElectricalIdleExit};
  }
  // One SKP symbol is legal too, but scrambled data hold BC 1C too often for that.
  if (const std::size_t size = run_of(rest, 0x1C, 5); size >= 2)
    return SeenSet{SetKind::kSkp, Coding::k8b10b, size + 1};
  if (run_of(rest, 0x7C, 3) == 3) return SeenSet{SetKind::kElectricalIdle, Coding::k8b10b, 4};
  if (run_of(rest, 0x3C, 3) == 3) return SeenSet{SetKind::kFastTraining, Coding::k8b10b, 4};
  return std::nullopt;
}

std::optional<SeenSet> see_block(ByteView symbols) {
  struct Fixed {
    OrderedSet symbols;
    SetKind kind;
    Coding coding;
  };
  static const auto kFixed = std::to_array<Fixed>(
      {{wire::electrical_idle_exit_set(Rate::k8), SetKind::kElectricalIdleExit, Coding::k128b130b},
       {wire::electrical_idle_exit_set(Rate::k16), SetKind::kElectricalIdleExit, Coding::k128b130b},
       {wire::electrical_idle_exit_set(Rate::k32), SetKind::kElectricalIdleExit, Coding::k128b130b},
       {wire::start_of_data_set(Rate::k8), SetKind::kStartOfData, Coding::k128b130b},
       {wire::start_of_data_set(Rate::k32), SetKind::kStartOfData, Coding::k128b130b},
       {wire::electrical_idle_set(Coding::k128b130b), SetKind::kElectricalIdle, Coding::k128b130b},
       {wire::electrical_idle_set(Coding::k1b1b), SetKind::kElectricalIdle, Coding::k1b1b}});
  if (symbols.empty()) return std::nullopt;
  if (const auto skp = see_skp(symbols)) return skp;
  if (symbols.size() < kSetSymbols) return std::nullopt;
  for (const Fixed& fixed : kFixed) {
    if (begins_with(symbols, fixed.symbols)) return SeenSet{fixed.kind, fixed.coding};
  }
  const std::uint8_t identifier = identifier_after(symbols[0]);
  if (identifier != 0 && run_of(symbols.subspan(kFirstIdentifier), identifier, 4) == 4) {
    return SeenSet{SetKind::kTraining, Coding::k128b130b};
  }
  if ((symbols[0] == 0x1B || symbols[0] == 0x39) && begins_with(symbols.subspan(8), symbols.first(8))) {
    return SeenSet{SetKind::kTraining, Coding::k1b1b};
  }
  return std::nullopt;
}

OrderedSet descramble_training_set(ByteView symbols, Scrambler128b130b& scrambler) {
  OrderedSet set{};
  for (std::size_t i = 0; i < set.size(); ++i) set[i] = symbols[i] ^ scrambler.next();
  set[0] = symbols[0];
  // Symbols that are given over to DC balance are not scrambled (PCIe 6.2 §4.2.5.1).
  const std::uint8_t identifier = identifier_after(set[0]);
  if (set[14] != identifier && (symbols[14] == 0x20 || symbols[14] == 0xDF)) set[14] = symbols[14];
  if (set[15] != identifier && (symbols[15] == 0x08 || symbols[15] == 0xF7)) set[15] = symbols[15];
  return set;
}

std::optional<Scrambler128b130b> solve_scrambler(ByteView symbols) {
  if (symbols.size() < kSetSymbols || identifier_after(symbols[0]) == 0) return std::nullopt;
  const auto first_keys = [](std::uint32_t state) {
    Scrambler128b130b scrambler{state};
    std::uint32_t keys = 0;
    for (unsigned i = 0; i < 4; ++i) keys |= std::uint32_t{scrambler.next()} << (8 * i);
    return keys;
  };
  const std::uint32_t keys =
      load<std::uint32_t>(symbols.subspan(kFirstIdentifier)) ^ identifier_after(symbols[0]) * 0x01010101U;
  // The n-th bit out depends on the n-th bit from the top and on those above it.
  std::uint32_t state = 0;
  for (unsigned bit = 0; bit < kScramblerBits; ++bit) {
    state |= (((first_keys(state) ^ keys) >> bit) & 1U) << (kScramblerBits - 1 - bit);
  }
  if (state == 0 || first_keys(state) != keys) return std::nullopt;
  // A lone bit that has just left the top leaves the taps behind.
  constexpr std::uint32_t kTaps = [] {
    Scrambler128b130b lone{1U << (kScramblerBits - 8)};
    lone.next();
    return lone.state();
  }();
  for (std::size_t step = 0; step < 8 * kFirstIdentifier; ++step) {
    const std::uint32_t out = state & 1U;
    state = (state ^ (out * kTaps)) >> 1U | out << (kScramblerBits - 1);
  }
  return Scrambler128b130b{state};
}

std::optional<Scrambler128b130b> scrambler_in_skp(ByteView skp) {
  const ByteView end = skp.last(4);
  if (end[0] != kStandardSkpEnd) return std::nullopt;
  return Scrambler128b130b{(end[1] & 0x7FU) << 16U | unsigned{end[2]} << 8U | end[3]};
}

}  // namespace flitlab::formats::intake
