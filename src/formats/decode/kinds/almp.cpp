#include "wire/almp.h"

#include "formats/decode/kinds/kinds.h"
#include "formats/decode/kinds/packets.h"
#include "wire/almp_fields.h"
#include "wire/header256.h"
#include "wire/protocol_id.h"
#include "wire/seal256.h"

namespace flitlab::formats::decode {
namespace {

namespace almp = wire::almp_fields;

constexpr std::size_t kAlmpBytes = 4;
constexpr std::size_t kAlmpCopiesBytes = 16;

void warn_of_reserved_bits(std::uint32_t word, std::uint32_t defined, Record& record) {
  if (word != defined)
    record.warn("reserved bits of the ALMP are set: {:08x}", __builtin_bswap32(word ^ defined));
}

void read_vlsm_almp(std::uint32_t word, Record& record) {
  const std::string_view vlsm = name(static_cast<wire::VlsmId>(almp::kVlsm.get(word)));
  const std::string_view state = name(static_cast<wire::VlsmState>(almp::kState.get(word)));
  const bool request = almp::kKind.get(word) != 0;
  record.group = request ? "Request" : "Status";
  record.kind = state.empty() ? "reserved" : state;
  if (vlsm.empty())
    record.error("vLSM {} is reserved: 1 is CXL.io and 2 is CXL.cachemem", almp::kVlsm.get(word));
  if (state.empty()) record.error("vLSM state {:X}h is reserved", almp::kState.get(word));
  if (const auto decoded = wire::decode_almp(word)) {
    warn_of_reserved_bits(word, encode(*decoded), record);
  } else if (!vlsm.empty() && !state.empty()) {
    record.error("{} can only be {}", state, request ? "reported, not requested" : "requested, not reported");
  }
  if (!record.detailed) return;
  record.fields.text(almp::kVlsm.name, vlsm.empty() ? "reserved" : vlsm);
  record.fields.text(almp::kKind.name, request ? "request" : "status");
  record.fields.text(almp::kState.name, record.kind);
}

void read_l0p_almp(std::uint32_t word, Record& record) {
  const bool request = almp::kKind.get(word) != 0;
  record.group = "L0p";
  record.kind = request ? "request" : "response";
  const auto decoded = wire::decode_l0p_almp(word);
  if (decoded) {
    warn_of_reserved_bits(word, encode(*decoded), record);
  } else if (almp::kVlsm.get(word) != almp::kL0pInstance) {
    record.error("an L0p ALMP has instance {}, not {}", almp::kL0pInstance, almp::kVlsm.get(word));
  } else {
    record.error("width code {} is reserved in an L0p {}", almp::kWidth.get(word), record.kind);
  }
  if (!record.detailed) return;
  record.fields.text(almp::kKind.name, record.kind);
  record.fields.text(almp::kWidth.name, !decoded ? "reserved"
                                        : decoded->width == wire::L0pAlmp::kNak
                                            ? "NAK"
                                            : fmt::format("x{}", decoded->width));
  record.fields.number(almp::kPriority.name, almp::kPriority.get(word));
}

void read_almp_in_flit256(ByteView bytes, Record& record) {
  wire::Flit256 received;
  std::ranges::copy(bytes, received.bytes.begin());
  wire::Flit256 flit = received;
  bool valid = check(flit, wire::Layout256::kStandard).valid;
  if (!valid) {
    flit = received;
    valid = check(flit, wire::Layout256::kLatencyOptimized).valid;
  }
  if (!valid) flit = received;
  if (!record.check("crc_check", valid)) record.error("the flit's CRC is wrong, and the FEC cannot mend it");
  if (read_header(flit, wire::Layout256::kStandard).type != wire::Protocol::kAlmp)
    record.error("the flit's type is not ALMP");
  read_almp(almp_word(flit), record);
}

void read_almp_unit(const intake::Unit& unit, const Context& /*context*/, Record& record) {
  const ByteView bytes = unit.bytes;
  if (bytes.size() == kAlmpBytes) {
    read_almp(load<std::uint32_t>(bytes), record);
  } else if (bytes.size() == wire::kFlit256Bytes) {
    read_almp_in_flit256(bytes, record);
  } else if (bytes.size() == kFramedFlitBytes) {
    if (wire::judge({bytes[0], bytes[1]}, true).protocol != wire::Protocol::kAlmp)
      record.error("protocol ID {:02x}{:02x} is not that of an ALMP", bytes[0], bytes[1]);
    read_almp_flit(flit68_of(bytes.subspan(2)), record);
  } else if (bytes.size() == kAlmpCopiesBytes || bytes.size() == wire::kPayloadBytes ||
             bytes.size() == sizeof(wire::Flit68)) {
    read_almp_flit(flit68_of(bytes), record);
  } else {
    show_raw(bytes, "no ALMP", record);
    record.error("an ALMP has 4 bytes, its four copies 16, and its flit 64, 66, 68 or 256, but there are {}",
                 bytes.size());
  }
}

}  // namespace

void read_almp(std::uint32_t word, Record& record) {
  if (almp::kMessage.get(word) == almp::kVlsmMessage) {
    read_vlsm_almp(word, record);
  } else if (almp::kMessage.get(word) == almp::kL0pMessage) {
    read_l0p_almp(word, record);
  } else {
    record.kind = "reserved";
    const std::uint32_t turned = __builtin_bswap32(word);
    const bool backwards = wire::decode_almp(turned) || wire::decode_l0p_almp(turned);
    record.error("message code {:02X}h in byte 1 is reserved{}", almp::kMessage.get(word),
                 backwards ? fmt::format("; with its bytes reversed it is {} (see --byte-order)",
                                         wire::describe_almp(turned))
                           : "");
  }
  if (!record.detailed) return;
  const bool known = wire::decode_almp(word) || wire::decode_l0p_almp(word);
  record.text = known ? wire::describe_almp(word) : "illegal ALMP";
  record.fields.text("almp", fmt::format("{:08x}", __builtin_bswap32(word)));
}

void read_almp_flit(const wire::Flit68& flit, Record& record) {
  const auto word = load<std::uint32_t>(flit.payload);
  read_almp(word, record);
  if (!record.check("copies_check", wire::almp_word(flit).has_value()))
    record.error("the four copies of the ALMP differ, which sends the link to Recovery");
  if (!all_zero(ByteView{flit.payload}.subspan(kAlmpCopiesBytes)) || !all_zero(flit.crc))
    record.warn("the bytes after the four copies of the ALMP are not zero");
  const auto decoded = wire::decode_almp(word);
  if (decoded ? decoded->state == wire::VlsmState::kActivePmnak : wire::decode_l0p_almp(word).has_value())
    record.warn("this ALMP exists only with 256B flits");
}

void add_almp(Record packet, Record& flit) {
  flit.answer_for(packet);
  if (!flit.detailed) return;
  flit.text = "ALMP flit: " + packet.text;
  flit.fields.adopt("almp", std::move(packet.fields));
}

std::unique_ptr<Decoder> make_almp_decoder(const Context& context) {
  return std::make_unique<PacketDecoder>(read_almp_unit, context);
}

/// Byte 0 of a bare ALMP is zero, so a protocol ID there begins a flit.
std::size_t almp_size(ByteView start, bool /*flit_mode*/) {
  if (start.empty()) return 0;
  return wire::kProtocolOfByte[start[0]] == raw(wire::Protocol::kAlmp) ? kFramedFlitBytes : kAlmpBytes;
}

}  // namespace flitlab::formats::decode
