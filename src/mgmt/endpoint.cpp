#include "mgmt/endpoint.h"

#include <span>
#include <utility>

namespace flitlab::mgmt {

/// It keeps a byte more than the longest message, so that a longer one is seen to be so.
Endpoint::Endpoint(Component& component, mctp::Eid eid)
    : component_{component},
      control_{eid, component.cci().context().random.fork("uuid")},
      reassembler_{sizeof(mctp::Type) + cci::kMaxMessage + 1} {}

void Endpoint::handle_packet(const Path& path, const mctp::Packet& packet) {
  if (!takes(packet.destination)) return;
  if (packet.body.empty() || packet.source == mctp::kBroadcastEid) {
    ++errors_.malformed;
    return;
  }
  const std::optional<mctp::Message> message = reassembler_.add(packet, path.id);
  if (!message) return;
  // None of these types has an integrity check, so one with that bit set is another type.
  switch (static_cast<mctp::Type>(message->body.front())) {
    case mctp::Type::kControl: handle_control(path, *message); break;
    case mctp::Type::kFmApi:
    case mctp::Type::kCci: handle_cci(path, *message); break;
    default: ++errors_.invalid_type;
  }
}

void Endpoint::handle_control(const Path& path, const mctp::Message& message) {
  const auto request = std::span{message.body}.subspan(1);
  // It sends no control requests, so it expects no responses.
  if (request.size() < Control::kHeaderBytes || (request[0] & Control::kRequest) == 0 || !message.tag_owner) {
    ++errors_.malformed;
    return;
  }
  const bool broadcast = message.destination == mctp::kBroadcastEid;
  if (const auto response = control_.respond(request, path.port ? *path.port : path.id, broadcast))
    send(path, {.destination = message.source, .tag_owner = false, .tag = message.tag}, mctp::Type::kControl,
         *response);
}

void Endpoint::handle_cci(const Path& path, const mctp::Message& message) {
  std::optional<cci::Message> request = cci::decode_message(std::span{message.body}.subspan(1));
  if (!request || message.tag_owner != (request->category == cci::Category::kRequest) ||
      message.destination == mctp::kBroadcastEid) {
    ++errors_.malformed;
    return;
  }
  if (message.tag_owner && request->opcode == cci::kEventNotification.opcode) {
    // CXL 3.1 §8.2.9.2.8.
    component_.cci().log(request->opcode,
                         {Code::kUnsupported, "only components send it, so it gets no response"});
    return;
  }

  const auto type = static_cast<mctp::Type>(message.body.front());
  const auto back = [this, path, type, to = message.source, tag = message.tag](const cci::Message& sent) {
    const bool own = sent.category == cci::Category::kRequest;
    const auto own_tag = static_cast<std::uint8_t>(sent.tag % mctp::kTags);
    send(path, {.destination = to, .tag_owner = own, .tag = own ? own_tag : tag}, type, encode(sent));
  };
  component_.cci().submit(std::move(*request), {.room = path.room, .port = path.port, .notify = back}, back);
}

void Endpoint::send(const Path& path, mctp::Message envelope, mctp::Type type, const Bytes& body) const {
  envelope.source = eid();
  envelope.body = body;
  envelope.body.insert(envelope.body.begin(), raw(type));
  for (const mctp::Packet& packet : packetise(envelope)) path.send(packet);
}

void Endpoint::forget(std::uint64_t path) {
  reassembler_.forget(path);
  control_.forget(path);
}

Endpoint::Errors Endpoint::errors() const {
  Errors errors = errors_;
  errors.incomplete += reassembler_.dropped();
  return errors;
}

}  // namespace flitlab::mgmt
