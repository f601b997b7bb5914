#include "formats/intake/evidence.h"

#include <algorithm>

#include "wire/almp.h"
#include "wire/crc16.h"
#include "wire/dllp.h"
#include "wire/ordered_set.h"
#include "wire/protocol_id.h"
#include "wire/seal256.h"

namespace flitlab::formats::intake {
namespace {

wire::Flit68 to_flit68(ByteView bytes) {
  wire::Flit68 flit{.crc = {bytes[64], bytes[65]}};
  std::ranges::copy(bytes.first(wire::kPayloadBytes), flit.payload.begin());
  return flit;
}

/// A CXL.io flit has no CRC of its own, but a DLLP behind its SDP token does.
bool holds_dllp(ByteView payload) {
  for (std::size_t at = 0; at + 8 <= payload.size(); at += 4) {
    if (payload[at] == 0xF0 && payload[at + 1] == 0xAC &&
        wire::dllp_crc(payload.subspan(at + 2).first<4>()) == load<std::uint16_t>(payload.subspan(at + 6))) {
      return true;
    }
  }
  return false;
}

Evidence weigh_set(ByteView bytes) {
  wire::OrderedSet symbols{};
  if (bytes.size() != symbols.size()) return Evidence::kNone;
  std::ranges::copy(bytes, symbols.begin());
  for (const auto coding : {wire::Coding::k8b10b, wire::Coding::k128b130b, wire::Coding::k1b1b}) {
    if (wire::decode_training_set(symbols, coding)) return Evidence::kStrong;
  }
  return Evidence::kNone;
}

}  // namespace

bool all_zero(ByteView bytes) {
  return std::ranges::all_of(bytes, [](std::uint8_t byte) { return byte == 0; });
}

bool has_protocol_id(ByteView bytes) {
  return bytes.size() >= 2 && bytes[0] == bytes[1] &&
         wire::kProtocolOfByte[bytes[0]] != wire::kInvalidProtocolId;
}

Evidence weigh_flit66(ByteView flit) {
  if (!wire::crc_holds(to_flit68(flit))) return Evidence::kNone;
  return all_zero(flit) ? Evidence::kWeak : Evidence::kStrong;
}

Evidence weigh_flit68(ByteView flit) {
  if (!has_protocol_id(flit)) return Evidence::kNone;
  const ByteView body = flit.subspan(2);
  const auto protocol = static_cast<wire::Protocol>(wire::kProtocolOfByte[flit[0]]);
  if (protocol == wire::Protocol::kCacheMem) return weigh_flit66(body);
  if (protocol == wire::Protocol::kNull) return all_zero(body) ? Evidence::kWeak : Evidence::kNone;
  if (!all_zero(body.last(2))) return Evidence::kNone;
  if (protocol == wire::Protocol::kIo) return holds_dllp(body) ? Evidence::kStrong : Evidence::kWeak;
  const auto word = wire::almp_word(to_flit68(body));
  if (!word) return Evidence::kNone;
  return wire::decode_almp(*word) ? Evidence::kStrong : Evidence::kWeak;
}

Evidence weigh_flit256(ByteView flit) {
  // Both layouts have a CRC or the FEC in these bytes.
  if (all_zero(flit.subspan(242))) return all_zero(flit) ? Evidence::kWeak : Evidence::kNone;
  wire::Flit256 copy;
  std::ranges::copy(flit, copy.bytes.begin());
  const bool whole = wire::crc_holds(copy, wire::Part256::kWhole);
  if (!whole && !wire::crc_holds(copy, wire::Part256::kEvenHalf)) return Evidence::kNone;
  // The CRC alone would hold over idle zeros that run six bytes into the first flit.
  const auto layout = whole ? wire::Layout256::kStandard : wire::Layout256::kLatencyOptimized;
  return wire::check(copy, layout) == wire::Checked256{} ? Evidence::kStrong : Evidence::kNone;
}

Evidence weigh(const Unit& unit, const Options& options) {
  if (!unit.unknown.empty() || unit.crc_absent) return Evidence::kNone;
  switch (unit.content) {
    case Content::kFlits68: return weigh_flit68(unit.bytes);
    case Content::kFlits256: return weigh_flit256(unit.bytes);
    case Content::kOrderedSets: return weigh_set(unit.bytes);
    default:
      return options.packet_sound && options.packet_sound(unit.bytes) ? Evidence::kStrong : Evidence::kNone;
  }
}

}  // namespace flitlab::formats::intake
