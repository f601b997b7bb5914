#include <array>
#include <optional>

#include "formats/decode/kinds/kinds.h"
#include "formats/decode/kinds/packets.h"
#include "wire/ld_id.h"
#include "wire/mctp_fields.h"
#include "wire/mctp_serial.h"
#include "wire/mctp_vdm.h"

namespace flitlab::formats::decode {
namespace {

namespace mctp = wire::mctp;

/// A CCI message of the largest size that the standard allows, and its type.
constexpr std::size_t kLongestMctpMessage = (std::size_t{1} << 20U) + 1;

/// DSP0239.
constexpr auto kMctpTypes = std::to_array<Named>({{raw(mctp::Type::kControl), "MCTP control"},
                                                  {0x01, "PLDM"},
                                                  {0x02, "NC-SI"},
                                                  {0x03, "Ethernet"},
                                                  {0x04, "NVMe-MI"},
                                                  {0x05, "SPDM"},
                                                  {0x06, "secured"},
                                                  {raw(mctp::Type::kFmApi), "CXL FM API"},
                                                  {raw(mctp::Type::kCci), "CXL CCI"},
                                                  {0x7E, "vendor-defined (PCI)"},
                                                  {0x7F, "vendor-defined (IANA)"}});
/// DSP0236.
constexpr auto kControlCommands = std::to_array<Named>({{0x01, "Set Endpoint ID"},
                                                        {0x02, "Get Endpoint ID"},
                                                        {0x03, "Get Endpoint UUID"},
                                                        {0x04, "Get MCTP Version Support"},
                                                        {0x05, "Get Message Type Support"},
                                                        {0x06, "Get Vendor Defined Message Support"},
                                                        {0x07, "Resolve Endpoint ID"},
                                                        {0x08, "Allocate Endpoint IDs"},
                                                        {0x09, "Routing Information Update"},
                                                        {0x0A, "Get Routing Table Entries"},
                                                        {0x0B, "Prepare for Endpoint Discovery"},
                                                        {0x0C, "Endpoint Discovery"},
                                                        {0x0D, "Discovery Notify"},
                                                        {0x0E, "Get Network ID"},
                                                        {0x0F, "Query Hop"}});
constexpr auto kControlResults = std::to_array<Named>({{0, "success"},
                                                       {1, "error"},
                                                       {2, "invalid data"},
                                                       {3, "invalid length"},
                                                       {4, "not ready"},
                                                       {5, "unsupported command"}});

/// Fmt and Type of a message with data, whatever its routing, or the prefix that an MLD link adds.
bool begins_vdm(std::uint8_t byte) {
  return (byte & 0xF8U) == 0x70 || byte == wire::ld_prefix::kVendPrefixL0;
}

/// A serial frame (DSP0253), read up to its closing flag.
struct SerialFrame {
  Bytes covered;         ///< By the FCS: revision, count and packet.
  std::size_t size = 0;  ///< With both flags. 0 if the bytes end first.
};

SerialFrame unescape(ByteView bytes) {
  constexpr std::size_t kHead = 3;
  constexpr std::size_t kTail = 3;
  if (bytes.size() < kHead) return {};
  SerialFrame frame{.covered = {bytes[1], bytes[2]}};
  std::size_t at = kHead;
  for (; at < bytes.size() && frame.covered.size() < 2U + bytes[2]; ++at) {
    const bool escaped = bytes[at] == mctp::fields::kEscapeByte && at + 1 < bytes.size();
    frame.covered.push_back(escaped ? bytes[++at] ^ mctp::fields::kEscapedBit : bytes[at]);
  }
  if (at + kTail <= bytes.size()) frame.size = at + kTail;
  return frame;
}

unsigned fcs_in(ByteView frame) { return unsigned{frame[frame.size() - 3]} << 8U | frame[frame.size() - 2]; }

std::optional<mctp::Packet> bare_packet(ByteView bytes, Record& record) {
  std::optional<mctp::Packet> packet = mctp::decode_packet(bytes);
  if (bytes.size() <= mctp::kHeaderBytes) {
    record.error("an MCTP packet has a header of 4 bytes and a body, but there are {} bytes", bytes.size());
  } else if (!packet) {
    record.error("MCTP header version {} is not 1", mctp::fields::kVersion.get(bytes));
  }
  return packet;
}

std::optional<mctp::Packet> serial_packet(ByteView bytes, Record& record) {
  record.fields.text("binding", "serial");
  const SerialFrame frame = unescape(bytes);
  if (frame.size != bytes.size() || bytes.back() != mctp::fields::kFlag) {
    record.error("the serial frame does not end with a flag where its byte count says");
    return std::nullopt;
  }
  if (bytes[1] != mctp::fields::kFrameRevision) record.error("serial revision {} is not 1", bytes[1]);
  record.fields.bytes("fcs", bytes.last(3).first(2));
  if (!record.check("fcs_check", fcs_in(bytes) == mctp::fcs(frame.covered)))
    record.error("the FCS is {:04x}, but the frame gives {:04x}", fcs_in(bytes), mctp::fcs(frame.covered));
  return bare_packet(ByteView{frame.covered}.subspan(2), record);
}

std::optional<mctp::Packet> vdm_packet(ByteView bytes, Record& record) {
  record.fields.text("binding", "vdm");
  const Expected<wire::Tlp> packet = wire::decode_tlp(bytes);
  if (!packet) {
    record.error("the TLP is malformed: {}", packet.error().cause);
    return std::nullopt;
  }
  std::optional<mctp::Vdm> vdm = mctp::decode_vdm(*packet);
  if (!vdm) {
    record.error("{}", mctp::is_vdm(*packet)
                           ? "the VDM is poisoned, or its MCTP VDM code or header version is reserved"
                           : "the TLP is not a Type 1 vendor-defined message of vendor 1AB4h");
    return std::nullopt;
  }
  record.fields.number("routing", raw(vdm->routing));
  record.fields.number("attr", packet->get(wire::tlp::kAttr));
  record.fields.number("length_dw", packet->length());
  record.fields.hex("requester", raw(vdm->requester), 4);
  record.fields.hex("target", raw(vdm->target), 4);
  record.fields.number("pad", packet->get(mctp::fields::kPad));
  if (packet->get(wire::tlp::kDigestPresent) != 0 &&
      !record.check("ecrc_check", packet->digest == ecrc(*packet)))
    record.error("the ECRC is wrong");
  return std::move(vdm->packet);
}

/// `body` follows the message type.
void read_control(ByteView body, Record& record) {
  constexpr Field kRequest{"request", 7, 1};
  constexpr Field kDatagram{"datagram", 6, 1};
  constexpr Field kInstance{"instance", 0, 5};
  const bool request = !body.empty() && kRequest.get(body) != 0;
  const std::size_t header = request ? 2 : 3;
  if (body.size() < header) {
    show_raw(body, "no control message", record);
    record.error("the control message ends within its header");
    return;
  }
  const std::string_view command = name_of(kControlCommands, body[1]);
  record.kind = command.empty() ? "other" : command;
  record.text = (command.empty() ? fmt::format("control command {:02X}h", body[1]) : std::string{command}) +
                (request ? " request" : " response: ");
  for (const Field& field : {kRequest, kDatagram, kInstance})
    record.fields.number(field.name, field.get(body));
  record.fields.hex("command_code", body[1], 2);
  if (!request) {
    const std::string_view result = name_of(kControlResults, body[2]);
    record.text += result.empty() ? fmt::format("completion code {:02X}h", body[2]) : std::string{result};
    record.fields.number("completion_code", body[2]);
  }
  record.fields.bytes("data", body.subspan(header));
}

Record whole_message(const mctp::Message& message, const Record& packet) {
  Record record = packet.part();
  const std::uint8_t type = message.body.front();
  const std::string_view title = name_of(kMctpTypes, type & 0x7FU);
  record.group = title.empty() ? "reserved type" : title;
  record.fields.number("src_eid", message.source);
  record.fields.number("dst_eid", message.destination);
  record.fields.bit("tag_owner", message.tag_owner);
  record.fields.number("tag", message.tag);
  record.fields.number("mctp_type", type & 0x7FU);
  record.fields.bit("integrity_check", type > 0x7F);
  record.fields.bytes("message", message.body);
  if (message.truncated)
    record.error("the message is longer than {} bytes, and is cut there", kLongestMctpMessage);

  Record inner = record.part();
  const ByteView body = ByteView{message.body}.subspan(1);
  if (type == raw(mctp::Type::kControl)) read_control(body, inner);
  if (type == raw(mctp::Type::kFmApi) || type == raw(mctp::Type::kCci)) read_cci(body, inner);
  record.answer_for(inner);
  record.kind = inner.kind;
  record.text = inner.text.empty() ? fmt::format("{} message", record.group) : inner.text;
  if (!inner.text.empty())
    record.fields.adopt(type == raw(mctp::Type::kControl) ? "control" : "cci", std::move(inner.fields));
  return record;
}

void show_packet(const mctp::Packet& packet, Record& record) {
  record.kind = packet.som == packet.eom ? (packet.som ? "only packet" : "middle packet")
                                         : (packet.som ? "first packet" : "last packet");
  record.text =
      fmt::format("{} of a message from EID {} to EID {}", record.kind, packet.source, packet.destination);
  record.fields.number("dst_eid", packet.destination);
  record.fields.number("src_eid", packet.source);
  record.fields.bit("som", packet.som);
  record.fields.bit("eom", packet.eom);
  record.fields.number("seq", packet.sequence);
  record.fields.bit("tag_owner", packet.tag_owner);
  record.fields.number("tag", packet.tag);
  record.fields.bytes("body", packet.body);
}

class MctpDecoder final : public Decoder {
 public:
  [[nodiscard]] std::unique_ptr<Decoder> clone() const override {
    return std::make_unique<MctpDecoder>(*this);
  }

  void take(const intake::Unit& unit, Record& record) override {
    const std::uint8_t first = unit.bytes.empty() ? 0 : unit.bytes.front();
    const std::optional<mctp::Packet> packet = first == mctp::fields::kFlag
                                                   ? serial_packet(unit.bytes, record)
                                               : begins_vdm(first) ? vdm_packet(unit.bytes, record)
                                                                   : bare_packet(unit.bytes, record);
    if (!packet) {
      show_raw(unit.bytes, "no MCTP packet", record);
      return;
    }
    show_packet(*packet, record);
    if (record.ok()) join(*packet, record);
  }

  void lose(Record& record) override {
    const std::uint64_t before = reassembler_.dropped();
    reassembler_.forget(0);
    if (reassembler_.dropped() > before) record.warn("an MCTP message lacks its last packet");
    begun_ = false;
  }

 private:
  void join(const mctp::Packet& packet, Record& record) {
    const std::uint64_t before = reassembler_.dropped();
    if (const auto message = reassembler_.add(packet)) record.add_message(whole_message(*message, record));
    begun_ = begun_ || packet.som;
    if (reassembler_.dropped() == before) return;
    if (packet.som) {
      record.warn("an earlier message is dropped, since it lacks its last packet");
    } else if (begun_) {
      record.error(
          "it continues no message: its sequence number or its size is wrong, or a packet is missing");
    } else {
      record.warn("its message began before the capture");
    }
  }

  mctp::Reassembler reassembler_{kLongestMctpMessage};
  bool begun_ = false;
};

}  // namespace

std::unique_ptr<Decoder> make_mctp_decoder(const Context& /*context*/) {
  return std::make_unique<MctpDecoder>();
}

/// A bare packet does not say how long it is.
std::size_t mctp_size(ByteView start, bool /*flit_mode*/) {
  if (start.empty()) return 0;
  if (start[0] == mctp::fields::kFlag) return unescape(start).size;
  return begins_vdm(start[0]) ? tlp_size(start, false) : 0;
}

bool mctp_sound(ByteView packet) {
  if (packet.empty() || packet[0] != mctp::fields::kFlag) return false;
  const SerialFrame frame = unescape(packet);
  return frame.size == packet.size() && fcs_in(packet) == mctp::fcs(frame.covered);
}

}  // namespace flitlab::formats::decode
