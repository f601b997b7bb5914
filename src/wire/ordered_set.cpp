#include "wire/ordered_set.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <span>

#include "base/ids.h"
#include "wire/ordered_set_fields.h"

namespace flitlab::wire {
namespace {

using Kind = TrainingSet::Kind;
using Behavior = TrainingSet::Behavior;
using Symbols = std::span<const std::uint8_t>;

using namespace ts_fields;

constexpr std::uint32_t flag(const Field& field, bool set) { return set ? field.mask() : 0; }

std::uint8_t parity(Symbols symbols) {
  std::uint8_t sum = 0;
  for (const std::uint8_t symbol : symbols) sum ^= symbol;
  return sum;
}

bool all_are(Symbols symbols, std::uint8_t value) {
  return std::ranges::all_of(symbols, [value](std::uint8_t symbol) { return symbol == value; });
}

std::optional<Kind> kind_of(std::uint8_t symbol, const std::array<std::uint8_t, 2>& codes) {
  if (symbol == codes[0]) return Kind::kTs1;
  if (symbol == codes[1]) return Kind::kTs2;
  return std::nullopt;
}

std::uint8_t rate_identifier(const TrainingSet& set) {
  return static_cast<std::uint8_t>(
      flag(kFlitMode, set.flit_mode) | kSpeeds.of(kSpeedCodes[raw(set.top_rate)]) |
      flag(kUpconfigure, set.upconfigure) | flag(kSpeedChange, set.speed_change));
}

bool read_rate_identifier(std::uint8_t symbol, TrainingSet& set) {
  const auto* code = std::ranges::find(kSpeedCodes, kSpeeds.get(symbol));
  if (code == kSpeedCodes.end()) return false;
  set.top_rate = static_cast<Rate>(code - kSpeedCodes.begin());
  set.flit_mode = kFlitMode.get(symbol) != 0;
  set.upconfigure = kUpconfigure.get(symbol) != 0;
  set.speed_change = kSpeedChange.get(symbol) != 0;
  return true;
}

std::uint8_t training_control(const TrainingSet& set) {
  return static_cast<std::uint8_t>(flag(kControl0, set.modified ? set.equalization_bypass : set.hot_reset) |
                                   flag(kControl1, set.modified ? set.no_equalization : set.disable) |
                                   flag(kRetimer, set.retimer) | flag(kTwoRetimers, set.two_retimers) |
                                   kBehavior.of(raw(set.behavior)));
}

void read_training_control(std::uint8_t symbol, TrainingSet& set) {
  (set.modified ? set.equalization_bypass : set.hot_reset) = kControl0.get(symbol) != 0;
  (set.modified ? set.no_equalization : set.disable) = kControl1.get(symbol) != 0;
  set.retimer = set.ts2() && kRetimer.get(symbol) != 0;
  set.two_retimers = set.ts2() && kTwoRetimers.get(symbol) != 0;
  set.behavior = static_cast<Behavior>(kBehavior.get(symbol));
}

/// Symbols 1 to 5, which 8b/10b and 128b/130b share.
OrderedSet encode_common(const TrainingSet& set, std::uint8_t first) {
  OrderedSet symbols{first, set.link, set.lane, set.n_fts, rate_identifier(set), training_control(set)};
  std::ranges::fill(std::span{symbols}.subspan(6), kIdentifier[raw(set.kind)]);
  return symbols;
}

std::optional<TrainingSet> decode_common(const OrderedSet& symbols, TrainingSet set) {
  set.link = symbols[1];
  set.lane = symbols[2];
  set.n_fts = symbols[3];
  read_training_control(symbols[5], set);
  return read_rate_identifier(symbols[4], set) ? std::optional{set} : std::nullopt;
}

OrderedSet encode_8b10b(const TrainingSet& set) {
  OrderedSet symbols = encode_common(set, kCom);
  if (set.modified) {
    kSymbols8To11.set(symbols, set.modified->symbols_8_to_11());
    kSymbols12To14.set(symbols, set.modified->flex);
    symbols[15] = parity(Symbols{symbols}.subspan(4, 11));
  } else if (set.equalize) {
    symbols[6] = kEqTs2;
  }
  return symbols;
}

std::optional<TrainingSet> decode_8b10b(const OrderedSet& symbols) {
  const auto kind = kind_of(symbols[7], kIdentifier);
  if (symbols[0] != kCom || !kind) return std::nullopt;
  TrainingSet set{.kind = *kind};
  if (all_are(Symbols{symbols}.subspan(8), symbols[7])) {
    const bool eq = (symbols[6] & kEqTs2) != 0;
    if (!eq && symbols[6] != symbols[7]) return std::nullopt;
    set.equalize = eq && set.ts2();
    return decode_common(symbols, set);
  }
  if (kBehavior.get(symbols[5]) != raw(Behavior::kModifiedTs) || symbols[6] != symbols[7] ||
      parity(Symbols{symbols}.subspan(4)) != 0) {
    return std::nullopt;
  }
  const std::uint64_t word = kSymbols8To11.get(symbols);
  set.modified = {.usage = static_cast<ModifiedFields::Usage>(kUsage.get(word)),
                  .status = static_cast<ModifiedFields::Status>(kStatus.get(word)),
                  .protocol = static_cast<std::uint8_t>(kProtocol.get(word)),
                  .common_clock = kCommonClock.get(word) != 0,
                  .vendor = static_cast<std::uint16_t>(kVendor.get(word)),
                  .flex = static_cast<std::uint32_t>(kSymbols12To14.get(symbols))};
  return decode_common(symbols, set);
}

OrderedSet encode_128b130b(const TrainingSet& set) {
  OrderedSet symbols = encode_common(set, kFirst128b130b[raw(set.kind)]);
  symbols[6] = set.phase;
  if (set.ts1()) {
    symbols[7] = symbols[8] = 0;
    symbols[9] = std::popcount(set.phase) % 2 == 0 ? 0 : 0x80;  // Even parity over symbols 6 to 9.
  } else if (set.equalize) {
    symbols[7] = kEqTs2;
  }
  return symbols;
}

std::optional<TrainingSet> decode_128b130b(const OrderedSet& symbols) {
  const auto kind = kind_of(symbols[0], kFirst128b130b);
  // Symbols 14 and 15 may have been given over to DC balance.
  if (!kind || !all_are(Symbols{symbols}.subspan(10, 4), kIdentifier[raw(*kind)])) return std::nullopt;
  TrainingSet set{.kind = *kind};
  if (set.ts1()) {
    if (std::popcount(parity(Symbols{symbols}.subspan(6, 4))) % 2 != 0) return std::nullopt;
    set.phase = static_cast<std::uint8_t>(kPhase.get(symbols[6]));
  } else {
    set.equalize = (symbols[7] & kEqTs2) != 0;
  }
  return decode_common(symbols, set);
}

OrderedSet encode_1b1b(const TrainingSet& set) {
  OrderedSet symbols{kFirst1b1b[raw(set.kind)], set.phase != 0 ? set.phase : set.link, set.lane};
  symbols[5] = static_cast<std::uint8_t>(rate_identifier(set) & ~kFlitMode.mask());
  symbols[6] = static_cast<std::uint8_t>(flag(kControl0, set.hot_reset) | flag(kControl1, set.disable));
  symbols[7] = parity(Symbols{symbols}.first(7));
  std::ranges::copy(Symbols{symbols}.first(8), std::span{symbols}.subspan(8).begin());
  return symbols;
}

/// Either half will do.
std::optional<TrainingSet> decode_1b1b(const OrderedSet& symbols) {
  for (const Symbols half : {Symbols{symbols}.first(8), Symbols{symbols}.subspan(8)}) {
    const auto kind = kind_of(half[0], kFirst1b1b);
    if (!kind || parity(half) != 0) continue;
    TrainingSet set{.kind = *kind, .link = half[1], .lane = half[2]};
    if (!read_rate_identifier(half[5], set)) continue;
    set.flit_mode = true;
    set.hot_reset = kControl0.get(half[6]) != 0;
    set.disable = kControl1.get(half[6]) != 0;
    if (set.ts1() && half[1] != kPad) set.phase = static_cast<std::uint8_t>(kPhase.get(half[1]));
    return set;
  }
  return std::nullopt;
}

void add_modified(const ModifiedFields& modified, std::vector<Decoded>& fields) {
  constexpr std::array kUsages{"pcie", "message", "alternate"};
  constexpr std::array kStatuses{"none", "unsupported", "supported", "reserved"};
  const auto usage = raw(modified.usage);
  fields.push_back({"usage", std::string{usage < kUsages.size() ? kUsages[usage] : "reserved"}});
  if (modified.usage != ModifiedFields::Usage::kAlternateProtocol) return;
  fields.push_back({"status", std::string{kStatuses[raw(modified.status)]}});
  if (modified.protocol != 0) fields.push_back({"protocol", static_cast<double>(modified.protocol)});
  if (modified.common_clock) fields.push_back({"common_clock", true});
  fields.push_back({"vendor", fmt::format("{:04X}h", modified.vendor)});
  if (modified.flex_bus()) fields.push_back({"flex", flex::describe(modified.flex)});
}

}  // namespace

std::string flex::describe(std::uint32_t bits) {
  std::string text;
  for (const Bit& bit : kBits) {
    if ((bits & bit.mask) != 0) text.append(text.empty() ? "" : "+").append(bit.name);
  }
  return text.empty() ? "none" : text;
}

std::uint32_t ModifiedFields::symbols_8_to_11() const {
  return kUsage.of(raw(usage)) | kStatus.of(raw(status)) | kProtocol.of(protocol) |
         flag(kCommonClock, common_clock) | kVendor.of(vendor);
}

OrderedSet encode(const TrainingSet& set, Coding coding) {
  ensure(!set.modified || coding == Coding::k8b10b, "a Modified TS is coded 8b/10b");
  switch (coding) {
    case Coding::k8b10b: return encode_8b10b(set);
    case Coding::k128b130b: return encode_128b130b(set);
    case Coding::k1b1b: return encode_1b1b(set);
  }
  return {};
}

std::optional<TrainingSet> decode_training_set(const OrderedSet& symbols, Coding coding) {
  switch (coding) {
    case Coding::k8b10b: return decode_8b10b(symbols);
    case Coding::k128b130b: return decode_128b130b(symbols);
    case Coding::k1b1b: return decode_1b1b(symbols);
  }
  return {};
}

std::string_view name(const TrainingSet& set) {
  if (set.modified) return set.ts1() ? "Modified TS1" : "Modified TS2";
  return set.ts1() ? "TS1" : set.equalize ? "EQ TS2" : "TS2";
}

std::vector<Decoded> decoded_fields(const TrainingSet& set) {
  std::vector<Decoded> fields{{"max", gigatransfers(set.top_rate)}};
  const auto add = [&fields](bool present, std::string_view flag) {
    if (present) fields.push_back({flag, true});
  };
  add(set.flit_mode, "flit_mode");
  add(set.upconfigure, "upconfigure");
  add(set.speed_change, "speed_change");
  add(set.hot_reset, "hot_reset");
  add(set.disable, "disable");
  add(set.equalization_bypass || set.behavior == Behavior::kEqualizationBypass, "eq_bypass");
  add(set.no_equalization || set.behavior == Behavior::kNoEqualization, "no_eq");
  add(set.behavior == Behavior::kModifiedTs && !set.modified, "modified_ts");
  add(set.retimer, "retimer");
  add(set.two_retimers, "two_retimers");
  if (set.phase != 0) fields.push_back({"eq_phase", static_cast<double>(set.phase)});
  if (set.modified) add_modified(*set.modified, fields);
  return fields;
}

OrderedSet electrical_idle_set(Coding coding) {
  constexpr std::uint8_t kIdl = 0x7C;  // K28.3.
  if (coding == Coding::k8b10b) return {kCom, kIdl, kIdl, kIdl};
  OrderedSet symbols;
  for (unsigned i = 0; i < symbols.size(); ++i) {
    symbols[i] = coding == Coding::k128b130b ? 0x66 : i % 2 == 0 ? 0x0F : 0xF0;
  }
  return symbols;
}

OrderedSet electrical_idle_exit_set(Rate rate) {
  OrderedSet symbols;
  if (coding(rate) == Coding::k8b10b) {
    symbols.fill(0xFC);  // K28.7.
    symbols.front() = kCom;
    symbols.back() = kIdentifier[raw(Kind::kTs1)];
    return symbols;
  }
  // The same 1 GHz square wave at every rate.
  const auto shift = static_cast<unsigned>(raw(rate) - raw(Rate::k8));
  for (unsigned i = 0; i < symbols.size(); ++i) symbols[i] = (i >> shift) % 2 == 0 ? 0x00 : 0xFF;
  return symbols;
}

OrderedSet start_of_data_set(Rate rate) {
  OrderedSet symbols;
  if (rate == Rate::k64) {
    for (unsigned i = 0; i < symbols.size(); ++i) symbols[i] = i % 4 == 0 ? 0xB1 : 0xC6;
  } else {
    symbols.fill(rate == Rate::k32 ? 0x87 : 0x55);
    symbols[0] = 0xE1;
  }
  return symbols;
}

}  // namespace flitlab::wire
