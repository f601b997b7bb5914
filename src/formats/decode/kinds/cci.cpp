#include "formats/decode/kinds/cci_payloads.h"
#include "formats/decode/kinds/kinds.h"
#include "formats/decode/kinds/packets.h"
#include "wire/cci/fm_api.h"
#include "wire/cci/header.h"

namespace flitlab::formats::decode {
namespace {

namespace cci = wire::cci;
namespace cci_header = wire::cci::header_fields;

/// The standard has two levels: through a switch, and through an MLD.
constexpr unsigned kDeepestTunnel = 4;

void read_cci_at(ByteView bytes, unsigned depth, Record& record);

/// No category has these values, so a message that begins with one has its MCTP message type in front.
bool is_cci_type(std::uint8_t byte) {
  return byte == raw(wire::mctp::Type::kFmApi) || byte == raw(wire::mctp::Type::kCci);
}

void read_tunnel(const cci::Message& message, unsigned depth, Record& record) {
  Node tunnel;
  std::optional<Bytes> carried;
  std::string route;
  if (message.category == cci::Category::kResponse) {
    if (auto answer = wire::unpack<cci::Tunnelled>(message.payload)) carried = std::move(answer->response);
  } else if (auto request = wire::unpack<cci::Tunnel>(message.payload)) {
    tunnel.number("port_or_ld", request->id);
    tunnel.number("target_type", raw(request->target));
    if (request->target > cci::Tunnel::Target::kLdPool)
      record.error("target type {} is reserved", raw(request->target));
    route = request->target == cci::Tunnel::Target::kLdPool ? " to the LD pool"
                                                            : fmt::format(" to port or LD {}", request->id);
    carried = std::move(request->request);
  }
  if (!carried) {
    record.error("the tunnel's payload is shorter than the message that it announces");
  } else if (depth == kDeepestTunnel) {
    record.error("tunnels are nested more than {} deep", kDeepestTunnel);
  } else {
    Record inner = record.part();
    read_cci_at(*carried, depth + 1, inner);
    record.answer_for(inner);
    record.text += fmt::format("{}, with {}", route, inner.text);
    tunnel.number(message.category == cci::Category::kResponse ? "response_length" : "command_size",
                  carried->size());
    tunnel.adopt("inner", std::move(inner.fields));
    record.fields.adopt("tunnel", std::move(tunnel));
  }
}

void judge_cci(const cci::Message& message, ByteView bytes, Record& record) {
  if (message.claimed_length)
    record.error("the header announces {} bytes of payload, but there are {}", *message.claimed_length,
                 message.payload.size());
  if (!std::ranges::equal(encode(message), bytes)) record.warn("reserved bits of the CCI header are set");
  if (message.code > cci::Code::kAbortNotSupported)
    record.warn("return code {:04X}h is reserved", raw(message.code));
  if (message.category == cci::Category::kRequest &&
      (message.code != cci::Code::kSuccess || message.vendor_status != 0 || message.background))
    record.warn("a request should have zero in its background bit, return code and vendor status");
}

void read_cci_at(ByteView bytes, unsigned depth, Record& record) {
  const std::optional<cci::Message> message = cci::decode_message(bytes);
  if (!message) {
    show_raw(bytes, "no CCI message", record);
    if (bytes.size() < cci::kHeaderBytes) {
      record.error("a CCI header has {} bytes, but there are {}", cci::kHeaderBytes, bytes.size());
    } else {
      record.error("message category {} is reserved", cci_header::kCategory.get(bytes));
    }
    return;
  }
  const bool response = message->category == cci::Category::kResponse;
  const cci::Command* command = cci::find_command(message->opcode);
  record.group = response ? "response" : "request";
  record.kind = command ? command->name : "other";
  judge_cci(*message, bytes, record);

  record.text = fmt::format("{} {}", cci::describe(message->opcode), record.group);
  if (response) record.text += fmt::format(": {}", name(message->code));
  Node& out = record.fields;
  out.number("category", raw(message->category));
  out.number("tag", message->tag);
  out.hex("opcode", message->opcode, 4);
  if (command) out.text("command", command->name);
  out.number("payload_length", cci_header::kLength.get(bytes));
  out.bit("background", message->background);
  out.number("return_code", raw(message->code));
  out.hex("vendor_status", message->vendor_status, 4);
  out.bytes("payload", message->payload);
  if (message->claimed_length || (response && message->code != cci::Code::kSuccess)) return;
  if (message->opcode == cci::kTunnel.opcode) {
    read_tunnel(*message, depth, record);
  } else {
    read_cci_payload(*message, record);
  }
}

void read_cci_unit(const intake::Unit& unit, const Context& /*context*/, Record& record) {
  const bool typed = !unit.bytes.empty() && is_cci_type(unit.bytes[0]);
  if (typed) record.fields.number("mctp_type", unit.bytes[0]);
  read_cci(unit.bytes.subspan(typed ? 1 : 0), record);
}

}  // namespace

void read_cci(ByteView bytes, Record& record) { read_cci_at(bytes, 0, record); }

std::unique_ptr<Decoder> make_cci_decoder(const Context& context) {
  return std::make_unique<PacketDecoder>(read_cci_unit, context);
}

std::size_t cci_size(ByteView start, bool /*flit_mode*/) {
  const std::size_t at = !start.empty() && is_cci_type(start[0]) ? 1 : 0;
  if (start.size() < at + cci::kHeaderBytes) return 0;
  return at + cci::kHeaderBytes + cci_header::kLength.get(start.subspan(at));
}

}  // namespace flitlab::formats::decode
