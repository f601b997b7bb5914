#include "mgmt/endpoint.h"

#include <span>
#include <utility>

namespace flitlab::mgmt {
namespace {

void send(const Endpoint::Path& path, mctp::Message envelope, mctp::Type type, const Bytes& body) {
  envelope.body = {raw(type)};
  envelope.body.insert(envelope.body.end(), body.begin(), body.end());
  for (const mctp::Packet& packet : packetise(envelope)) path.send(packet);
}

}  // namespace

/// It keeps a byte more than the longest message, so that a longer one is seen to be so.
Endpoint::Endpoint(Component& component, mctp::Eid eid)
    : component_{component}, eid_{eid}, reassembler_{sizeof(mctp::Type) + cci::kMaxMessage + 1} {}

void Endpoint::handle_packet(const Path& path, const mctp::Packet& packet) {
  if (packet.destination != eid_ && packet.destination != mctp::kNullEid &&
      packet.destination != mctp::kBroadcastEid)
    return;
  const std::optional<mctp::Message> message = reassembler_.add(packet, path.id);
  if (!message) return;
  switch (static_cast<mctp::Type>(message->body.front())) {
    case mctp::Type::kFmApi:
    case mctp::Type::kCci: handle_cci(path, *message); break;
    default: ++errors_.invalid_type;
  }
}

void Endpoint::handle_cci(const Path& path, const mctp::Message& message) {
  std::optional<cci::Message> request = cci::decode_message(std::span{message.body}.subspan(1));
  if (!request) {
    ++errors_.malformed;
    return;
  }
  const auto type = static_cast<mctp::Type>(message.body.front());
  const mctp::Message back{
      .destination = message.source, .source = eid_, .tag_owner = false, .tag = message.tag};
  component_.cci().submit(
      std::move(*request), {.port = path.port},
      [path, back, type](const cci::Message& response) { send(path, back, type, encode(response)); });
}

Endpoint::Errors Endpoint::errors() const {
  Errors errors = errors_;
  errors.incomplete += reassembler_.dropped();
  return errors;
}

}  // namespace flitlab::mgmt
