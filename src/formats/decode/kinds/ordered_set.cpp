#include "wire/ordered_set.h"

#include <array>
#include <bit>
#include <functional>
#include <numeric>
#include <optional>

#include "formats/decode/kinds/flex.h"
#include "formats/decode/kinds/kinds.h"
#include "formats/decode/kinds/packets.h"
#include "wire/ordered_set_fields.h"

namespace flitlab::formats::decode {
namespace {

namespace ts = wire::ts_fields;
namespace flex = wire::flex;
using wire::Coding;
using wire::ModifiedFields;
using wire::OrderedSet;
using wire::TrainingSet;

constexpr std::array<std::string_view, 3> kCodingNames{"8b/10b", "128b/130b", "1b/1b"};

std::uint8_t xor_of(const OrderedSet& symbols, std::size_t first, std::size_t count) {
  const ByteView part = ByteView{symbols}.subspan(first, count);
  return std::accumulate(part.begin(), part.end(), std::uint8_t{0}, std::bit_xor<std::uint8_t>{});
}

bool is_one_of(std::uint8_t symbol, ByteView codes) {
  return std::ranges::find(codes, symbol) != codes.end();
}

/// The name of a set that is no TS1 or TS2 (PCIe 6.2 §4.2.5.3 to §4.2.5.7, §4.2.8), or nothing.
std::string_view other_set(ByteView bytes) {
  constexpr std::array<std::uint8_t, 2> kSkp{wire::kCom, 0x1C};
  constexpr std::array<std::uint8_t, 4> kFts{wire::kCom, 0x3C, 0x3C, 0x3C};
  constexpr std::array<std::uint8_t, 4> kLongFts{0x55, 0x47, 0x4E, 0xC7};
  const auto begins = [bytes](ByteView start) {
    return bytes.size() >= start.size() && std::ranges::equal(bytes.first(start.size()), start);
  };
  // A TS may have link number 1Ch or 3Ch, and is known by its identifier.
  if (bytes.size() > 7 && bytes[0] == wire::kCom && bytes[1] != 0xFC && is_one_of(bytes[7], ts::kIdentifier))
    return {};
  if (begins(kSkp) || begins({{0xAA, 0xAA, 0xAA, 0xAA}}) || begins({{0x99, 0x99, 0x99, 0x99}})) return "SKP";
  if (begins(kFts) || begins(kLongFts)) return "FTS";
  for (const wire::Rate rate :
       {wire::Rate::k2_5, wire::Rate::k8, wire::Rate::k16, wire::Rate::k32, wire::Rate::k64}) {
    const OrderedSet idle = electrical_idle_set(coding(rate));
    if (begins(ByteView{idle}.first(4))) return "EIOS";
    if (begins(electrical_idle_exit_set(rate))) return "EIEOS";
    if (rate >= wire::Rate::k8 && begins(start_of_data_set(rate))) return "SDS";
  }
  return {};
}

std::optional<Coding> coding_of(const OrderedSet& symbols) {
  if (symbols[0] == wire::kCom) return Coding::k8b10b;
  if (is_one_of(symbols[0], ts::kFirst128b130b)) return Coding::k128b130b;
  if (is_one_of(symbols[0], ts::kFirst1b1b) || is_one_of(symbols[8], ts::kFirst1b1b)) return Coding::k1b1b;
  return std::nullopt;
}

// Each of these says what is wrong, and mends it so that the other fields can still be named.

void mend_rate(std::uint8_t& symbol, Record& record) {
  if (is_one_of(static_cast<std::uint8_t>(ts::kSpeeds.get(symbol)), ts::kSpeedCodes)) return;
  record.error("Supported Link Speeds {:05b}b is reserved", ts::kSpeeds.get(symbol));
  ts::kSpeeds.set(symbol, ts::kSpeedCodes.front());
}

void mend_identifiers(OrderedSet& symbols, std::size_t first, std::size_t end, std::uint8_t identifier,
                      Record& record) {
  const auto part = std::span{symbols}.subspan(first, end - first);
  const auto wrong = std::ranges::find_if(part, [&](std::uint8_t symbol) { return symbol != identifier; });
  if (wrong == part.end()) return;
  record.error("symbol {} is {:02X}h, not the identifier {:02X}h{}",
               first + static_cast<std::size_t>(wrong - part.begin()), *wrong, identifier,
               symbols[0] == wire::kCom ? "" : "; if the set is scrambled, give --raw-lanes");
  std::ranges::fill(part, identifier);
}

void mend_8b10b(OrderedSet& symbols, Record& record) {
  const std::uint8_t identifier = is_one_of(symbols[7], ts::kIdentifier) ? symbols[7] : symbols[6];
  if (!is_one_of(identifier, ts::kIdentifier)) return;
  const bool modified = ts::kBehavior.get(symbols[5]) == raw(TrainingSet::Behavior::kModifiedTs) &&
                        std::ranges::count(ByteView{symbols}.subspan(8), identifier) < 5;
  if (modified && !record.check("parity_check", xor_of(symbols, 4, 11) == symbols[15])) {
    record.error(
        "the parity in symbol 15 is {:02X}h, but symbols 4 to 14 give {:02X}h, so a receiver ignores the set",
        symbols[15], xor_of(symbols, 4, 11));
  }
  const bool equalization = !modified && (symbols[6] & ts::kEqTs2) != 0;
  mend_identifiers(symbols, equalization ? 7 : 6, modified ? 8 : symbols.size(), identifier, record);
  mend_rate(symbols[4], record);
  if (modified) symbols[15] = xor_of(symbols, 4, 11);
}

void mend_128b130b(OrderedSet& symbols, Record& record) {
  const bool ts1 = symbols[0] == ts::kFirst128b130b[0];
  mend_identifiers(symbols, 10, 14, ts::kIdentifier[ts1 ? 0 : 1], record);
  mend_rate(symbols[4], record);
  if (!ts1) return;
  const bool even = std::popcount(xor_of(symbols, 6, 4)) % 2 == 0;
  if (!record.check("parity_check", even)) record.error("the parity of symbols 6 to 9 is odd");
  if (!even) symbols[9] ^= 0x80U;
}

void mend_1b1b(OrderedSet& symbols, Record& record) {
  const bool first = xor_of(symbols, 0, 8) == 0;
  const bool second = xor_of(symbols, 8, 8) == 0;
  if (!record.check("parity_check", first || second)) record.error("the parity of both halves is wrong");
  if (first != second) record.warn("the parity of one half is wrong, and a receiver uses the other");
  if (second && !first) std::ranges::swap_ranges(std::span{symbols}.first(8), std::span{symbols}.last(8));
  mend_rate(symbols[5], record);
  symbols[7] = xor_of(symbols, 0, 7);
}

/// CXL 3.1 Tables 6-9 and 6-11.
void judge_modified(const TrainingSet& set, const OrderedSet& symbols, Record& record) {
  const ModifiedFields& fields = *set.modified;
  if (fields.usage > ModifiedFields::Usage::kAlternateProtocol)
    record.error("Modified TS Usage {:03b}b is reserved", raw(fields.usage));
  if (fields.usage != ModifiedFields::Usage::kAlternateProtocol) return;
  if (fields.status > ModifiedFields::Status::kSupported) record.error("negotiation status 11b is reserved");
  if (set.ts2() && fields.status != ModifiedFields::Status::kNone)
    record.warn("a TS2 has negotiation status 00b");
  if (!fields.flex_bus()) return;

  std::uint32_t reserved = fields.flex;
  for (const flex::Bit& bit : flex::kBits) reserved &= ~bit.mask;
  if (reserved != 0) record.warn("reserved bits {:06X}h of symbols 12 to 14 are set", reserved);
  if (ts::kSymbols8To11.get(symbols) != fields.symbols_8_to_11())
    record.warn("reserved bits of symbol 9 are set");
  const auto has = [&](std::uint32_t bits) { return (fields.flex & bits) != 0; };
  if (has(flex::kMem | flex::kCache | flex::kVh) && !has(flex::kIo))
    record.warn("CXL.mem, CXL.cache and VH need CXL.io, whose bit is clear");
  if (set.ts2() && has(flex::kPcie) && has(flex::kIo)) record.warn("it enables both PCIe and CXL");
  if (flex::kNopHint.get(fields.flex) == 0b10) record.warn("NOP hint 10b is reserved");
}

std::string enabled_mode(const TrainingSet& set) {
  const std::uint32_t bits = set.modified->flex;
  if ((bits & flex::kIo) == 0) return "enables PCIe, not CXL";
  const std::string_view mode =
      (bits & flex::kVh) != 0 ? "CXL VH with 68B flits"
      : !set.flit_mode        ? "CXL 1.1 (RCD), not VH"
      : (bits & (flex::kPbr | flex::kLatencyOptimized)) != 0
          ? "CXL VH with 256B flits"
          : "CXL VH with 256B flits if both ends have Flit Mode, or else CXL 1.1 (RCD)";
  return fmt::format("enables {}: {}", mode, flex_titles(bits & ~flex::kVh));
}

std::string meaning(const TrainingSet& set) {
  if (!set.modified) {
    const bool negotiates = set.behavior == TrainingSet::Behavior::kModifiedTs;
    return fmt::format("{}{}{}supports {} GT/s{}{}", set.hot_reset ? "Hot Reset; " : "",
                       set.disable ? "Disable Link; " : "", set.speed_change ? "asks to change speed; " : "",
                       gigatransfers(set.top_rate), set.flit_mode ? ", Flit Mode" : "",
                       negotiates ? ", Modified TS (which CXL needs)" : "");
  }
  const ModifiedFields& fields = *set.modified;
  if (fields.usage != ModifiedFields::Usage::kAlternateProtocol)
    return set.ts2() ? "enables PCIe, not CXL" : "offers no alternate protocol";
  if (set.ts1() && fields.status == ModifiedFields::Status::kUnsupported)
    return "the Upstream Port refuses the protocol that it was offered";
  if (fields.vendor == 0) return "the Upstream Port has not answered yet";
  if (!fields.flex_bus())
    return fmt::format("protocol {} of vendor {:04X}h, which is not CXL", fields.protocol, fields.vendor);
  if (set.ts2()) return enabled_mode(set);
  return fmt::format(
      "{} {}",
      fields.status == ModifiedFields::Status::kSupported ? "the Upstream Port answers with" : "offers",
      flex_titles(fields.flex));
}

void show_training_set(const TrainingSet& set, const OrderedSet& symbols, Coding coding, Record& record) {
  record.text = fmt::format("{}: {}", name(set), meaning(set));
  Node& out = record.fields;
  out.text("kind", set.ts1() ? "TS1" : "TS2");
  out.bit("modified", set.modified.has_value());
  out.text("coding", kCodingNames[raw(coding)]);
  set.link == wire::kPad ? out.text("link", "PAD") : out.number("link", set.link);
  set.lane == wire::kPad ? out.text("lane", "PAD") : out.number("lane", set.lane);
  if (coding != Coding::k1b1b) out.number("n_fts", set.n_fts);
  const std::size_t rate_at = coding == Coding::k1b1b ? 5 : 4;
  out.number("rate_id", symbols[rate_at]);
  out.number("control", symbols[rate_at + 1]);
  const bool rate_known =
      coding == Coding::k1b1b || ts::kSpeeds.get(symbols[rate_at]) == ts::kSpeedCodes[raw(set.top_rate)];
  rate_known ? out.real("max_rate", gigatransfers(set.top_rate)) : out.unknown("max_rate");
  Node& flags = out.list("flags");
  for (const wire::Decoded& field : decoded_fields(set)) {
    if (std::holds_alternative<bool>(field.value) && field.name != "common_clock") flags.text({}, field.name);
  }
  if (set.ts1() && coding != Coding::k8b10b) out.number("eq_phase", set.phase);
  if (!set.modified) return;
  out.number("usage", raw(set.modified->usage));
  out.number("status", raw(set.modified->status));
  out.number("protocol", set.modified->protocol);
  out.bit("common_clock", set.modified->common_clock);
  out.hex("vendor", set.modified->vendor, 4);
  add_flex(out, "flex", set.modified->flex_bus() ? set.modified->flex : 0);
}

void read_ordered_set(const intake::Unit& unit, const Context& /*context*/, Record& record) {
  OrderedSet received{};
  std::ranges::copy(unit.bytes.first(std::min(unit.bytes.size(), received.size())), received.begin());
  const std::optional<Coding> coding = coding_of(received);
  const bool whole = unit.bytes.size() == received.size();
  const bool plain = coding && whole && decode_training_set(received, *coding).has_value();
  if (const std::string_view other = plain ? "" : other_set(unit.bytes); !other.empty()) {
    record.text = record.kind = other;
    if (record.detailed) record.fields.text("kind", other);
    return;
  }
  if (!whole) {
    show_raw(unit.bytes, "no ordered set", record);
    record.error("a TS1 or TS2 has 16 symbols, but there are {}", unit.bytes.size());
    return;
  }

  OrderedSet symbols = received;
  if (coding == Coding::k8b10b) mend_8b10b(symbols, record);
  if (coding == Coding::k128b130b) mend_128b130b(symbols, record);
  if (coding == Coding::k1b1b) mend_1b1b(symbols, record);
  const std::optional<TrainingSet> set = coding ? decode_training_set(symbols, *coding) : std::nullopt;
  if (!set) {
    show_raw(unit.bytes, "no ordered set", record);
    const bool inverted =
        coding == Coding::k8b10b && is_one_of(static_cast<std::uint8_t>(~symbols[7]), ts::kIdentifier);
    if (inverted) {
      record.error("its identifier {:02X}h is an inverted TS1's or TS2's: the lane's polarity is reversed",
                   symbols[7]);
    } else {
      record.error("no ordered set begins with {:02X}h and has {:02X}h in symbol 7", symbols[0], symbols[7]);
    }
    return;
  }
  record.kind = name(*set);
  if (set->modified) judge_modified(*set, symbols, record);
  if (record.detailed) show_training_set(*set, coding == Coding::k1b1b ? symbols : received, *coding, record);
}

}  // namespace

std::unique_ptr<Decoder> make_ordered_set_decoder(const Context& context) {
  return std::make_unique<PacketDecoder>(read_ordered_set, context);
}

}  // namespace flitlab::formats::decode
