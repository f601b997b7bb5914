#include <array>
#include <variant>

#include "formats/decode/kinds/kinds.h"
#include "formats/decode/kinds/packets.h"
#include "wire/dllp_fields.h"

namespace flitlab::formats::decode {
namespace {

namespace dllp = wire::dllp_fields;

constexpr std::size_t kDllpBodyBytes = 4;
constexpr std::size_t kFramedDllpBytes = 8;

/// PCIe 6.2 Table 3-5, without flow control, and without the types that differ between the modes.
constexpr auto kDllpTypes = std::to_array<Named>({{dllp::kFeatureType, "Data Link Feature"},
                                                  {0x03, "Alternate Protocol Use 1"},
                                                  {0x04, "Alternate Protocol Use 2"},
                                                  {0x20, "PM_Enter_L1"},
                                                  {0x21, "PM_Enter_L23"},
                                                  {0x23, "PM_Active_State_Request_L1"},
                                                  {0x24, "PM_Request_Ack"},
                                                  {0x30, "Vendor-Specific"},
                                                  {raw(wire::Dllp::Type::kOther), "NOP"}});
constexpr auto kNonFlitDllpTypes =
    std::to_array<Named>({{raw(wire::Dllp::Type::kAck), "Ack"}, {raw(wire::Dllp::Type::kNak), "Nak"}});
constexpr auto kFlitDllpTypes = std::to_array<Named>({{0x00, "NOP2"}, {0x28, "Link Management"}});
/// By the packet, and then by FcType.
constexpr std::array<std::array<std::string_view, 3>, 3> kFlowControlNames{
    {{"InitFC1-P", "InitFC1-NP", "InitFC1-Cpl"},
     {"UpdateFC-P", "UpdateFC-NP", "UpdateFC-Cpl"},
     {"InitFC2-P", "InitFC2-NP", "InitFC2-Cpl"}}};

void show_flow_control(const wire::FlowControlDllp& credits, bool flit_mode, Record& record) {
  const auto amount = [&](const wire::FlowControlDllp::Amount& part) {
    const bool infinite = credits.type != wire::Dllp::Type::kUpdateFc && part.value == 0 &&
                          (!flit_mode || part.scale == wire::FlowControlDllp::Amount::kInfinite);
    return infinite ? "infinite" : fmt::format("{}", part.value << 2 * (std::max(part.scale, 1U) - 1));
  };
  record.text += fmt::format(" for VC{}: {} header and {} data credits", credits.vc, amount(credits.headers),
                             amount(credits.data));
  record.fields.number("vc", credits.vc);
  if (flit_mode) record.fields.bit("dedicated", credits.dedicated);
  record.fields.number("hdr_scale", credits.headers.scale);
  record.fields.number("hdr_fc", credits.headers.value);
  record.fields.number("data_scale", credits.data.scale);
  record.fields.number("data_fc", credits.data.value);
}

void read_dllp_word(std::uint32_t word, bool flit_mode, Record& record) {
  const std::uint64_t type = dllp::kType.get(word);
  const wire::FlitDllp decoded = wire::decode_flit_dllp({word});
  const auto* credits = std::get_if<wire::FlowControlDllp>(&decoded);
  if (credits && credits->dedicated && !flit_mode) credits = nullptr;
  const std::string_view of_mode = name_of(flit_mode ? kFlitDllpTypes : kNonFlitDllpTypes, type);
  record.kind = credits           ? kFlowControlNames[dllp::kFcPacket.get(word) - 1][raw(credits->fc_type)]
                : of_mode.empty() ? name_of(kDllpTypes, type)
                                  : of_mode;
  if (record.kind.empty()) {
    record.kind = "reserved";
    record.warn("DLLP type {:02X}h is reserved, and a receiver ignores it", type);
  }
  const bool acknowledges = !flit_mode && !of_mode.empty();
  if (acknowledges && (word & ~dllp::kType.mask() & ~dllp::kSequence.mask()) != 0)
    record.warn("reserved bits of the {} are set", record.kind);
  if (!record.detailed) return;

  record.text = record.kind;
  record.fields.text("kind", record.kind);
  if (credits) show_flow_control(*credits, flit_mode, record);
  if (acknowledges) {
    record.text += fmt::format(" of TLP {}", dllp::kSequence.get(word));
    record.fields.number("sequence", dllp::kSequence.get(word));
  }
  if (const auto* feature = std::get_if<wire::FeatureDllp>(&decoded)) {
    record.fields.bit("feature_ack", feature->ack);
    record.fields.hex("feature_supported", feature->supported);
  }
  record.fields.text("dllp", fmt::format("{:08x}", word));
}

/// What lies inside an SDP token, or between the K codes SDP and END.
ByteView unframed_dllp(ByteView bytes) {
  if (bytes.size() != kFramedDllpBytes) return bytes;
  if (bytes[0] == 0xF0 && bytes[1] == 0xAC) return bytes.subspan(2);
  return bytes.front() == 0x5C && bytes.back() == 0xFD ? bytes.subspan(1, sizeof(wire::DllpBytes)) : bytes;
}

void read_dllp_unit(const intake::Unit& unit, const Context& context, Record& record) {
  const ByteView bytes = unframed_dllp(unit.bytes);
  if (bytes.size() == sizeof(wire::DllpBytes)) {
    wire::DllpBytes whole{};
    std::ranges::copy(bytes, whole.begin());
    read_dllp(whole, record);
  } else if (bytes.size() == kDllpBodyBytes) {
    read_dllp_word(big_endian(bytes), context.flit_mode, record);
    if (record.detailed) record.fields.text("crc_check", "absent");
  } else {
    show_raw(bytes, "no DLLP", record);
    record.error("a DLLP has 4 bytes, 6 with its CRC and 8 with its framing, but there are {}", bytes.size());
  }
}

}  // namespace

void read_dllp(const wire::DllpBytes& bytes, Record& record) {
  const std::span all{bytes};
  read_dllp_word(big_endian(all), false, record);
  if (record.detailed) record.fields.bytes("crc", all.last<2>());
  const std::uint16_t crc = wire::dllp_crc(all.first<kDllpBodyBytes>());
  if (!record.check("crc_check", crc == load<std::uint16_t>(all.last<2>())))
    record.error("the DLLP's CRC is {:02x}{:02x}, but its bytes give {:04x}", all[4], all[5],
                 __builtin_bswap16(crc));
}

void read_flit_dllp(wire::DllpPayload payload, Record& record) {
  constexpr std::array<std::string_view, 4> kStatuses{"good", "nullified", "poisoned", "reserved"};
  if (!payload.type) {
    read_dllp_word(payload.bits, true, record);
    return;
  }
  const wire::FlitDllp decoded = decode_flit_dllp(payload);
  const auto* update = std::get_if<wire::OptimizedUpdateFc>(&decoded);
  record.kind = update ? "Optimized_Update_FC" : "Flit_Marker";
  if (!record.detailed) return;
  record.text = record.kind;
  record.fields.text("kind", record.kind);
  if (update) {
    record.fields.number("vc", update->vc);
    record.fields.number("non_posted_hdr_fc", update->non_posted_headers);
    record.fields.number("posted_hdr_fc", update->posted_headers);
    record.fields.number("posted_data_fc", update->posted_data);
  } else {
    record.fields.text("flit_status", kStatuses[raw(std::get<wire::FlitMarker>(decoded).status)]);
  }
}

std::unique_ptr<Decoder> make_dllp_decoder(const Context& context) {
  return std::make_unique<PacketDecoder>(read_dllp_unit, context);
}

std::size_t dllp_size(ByteView start, bool flit_mode) {
  if (flit_mode) return kDllpBodyBytes;
  if (start.size() < 2) return 0;
  return (start[0] == 0xF0 && start[1] == 0xAC) || start[0] == 0x5C ? kFramedDllpBytes
                                                                    : sizeof(wire::DllpBytes);
}

bool dllp_sound(ByteView packet) {
  const ByteView bytes = unframed_dllp(packet);
  return bytes.size() == sizeof(wire::DllpBytes) &&
         wire::dllp_crc(bytes.first<kDllpBodyBytes>()) == load<std::uint16_t>(bytes.last<2>());
}

}  // namespace flitlab::formats::decode
