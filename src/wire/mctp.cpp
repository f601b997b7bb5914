#include "wire/mctp.h"

#include <algorithm>
#include <utility>

#include "base/field.h"
#include "wire/mctp_fields.h"

namespace flitlab::wire::mctp {
namespace {

using namespace fields;

std::uint8_t after(std::size_t sequence) {
  return static_cast<std::uint8_t>((sequence + 1) & kSequence.max());
}

}  // namespace

Bytes encode(const Packet& packet) {
  Bytes bytes(kHeaderBytes + packet.body.size());
  store(bytes, kVersion.of(1) | kDestination.of(packet.destination) | kSource.of(packet.source) |
                   kTag.of(packet.tag) | kTagOwner.of(packet.tag_owner ? 1 : 0) |
                   kSequence.of(packet.sequence) | kEom.of(packet.eom ? 1 : 0) | kSom.of(packet.som ? 1 : 0));
  std::ranges::copy(packet.body, std::span{bytes}.subspan(kHeaderBytes).begin());
  return bytes;
}

std::optional<Packet> decode_packet(std::span<const std::uint8_t> bytes) {
  if (bytes.size() <= kHeaderBytes || kVersion.get(bytes) != 1) return std::nullopt;
  const auto byte = [&](const Field& field) { return static_cast<std::uint8_t>(field.get(bytes)); };
  const auto body = bytes.subspan(kHeaderBytes);
  return Packet{.destination = byte(kDestination),
                .source = byte(kSource),
                .som = byte(kSom) != 0,
                .eom = byte(kEom) != 0,
                .sequence = byte(kSequence),
                .tag_owner = byte(kTagOwner) != 0,
                .tag = byte(kTag),
                .body = {body.begin(), body.end()}};
}

std::vector<Packet> packetise(const Message& message) {
  std::vector<Packet> packets;
  for (std::span left{message.body}; !left.empty();) {
    const auto body = left.first(std::min(left.size(), kBaselineUnit));
    left = left.subspan(body.size());
    packets.push_back({.destination = message.destination,
                       .source = message.source,
                       .som = packets.empty(),
                       .eom = left.empty(),
                       .sequence = packets.empty() ? std::uint8_t{0} : after(packets.back().sequence),
                       .tag_owner = message.tag_owner,
                       .tag = message.tag,
                       .body = {body.begin(), body.end()}});
  }
  return packets;
}

std::optional<Reassembler::Partial> Reassembler::take(const Packet& packet, std::uint64_t path) {
  const auto found = std::ranges::find_if(partial_, [&](const Partial& partial) {
    const Message& begun = partial.message;
    return partial.path == path && begun.source == packet.source && begun.destination == packet.destination &&
           begun.tag == packet.tag && begun.tag_owner == packet.tag_owner;
  });
  if (found == partial_.end()) return std::nullopt;
  Partial partial = std::move(*found);
  partial_.erase(found);
  return partial;
}

std::optional<Message> Reassembler::add(const Packet& packet, std::uint64_t path) {
  std::optional<Partial> partial = take(packet, path);
  if (packet.som) {
    if (partial) ++dropped_;
    partial = {.path = path,
               .message = {packet.destination, packet.source, packet.tag_owner, packet.tag},
               .unit = packet.body.size(),
               .sequence = packet.sequence};
  }
  if (!partial || packet.sequence != partial->sequence || packet.body.size() > partial->unit ||
      (!packet.eom && packet.body.size() < partial->unit)) {
    ++dropped_;
    return std::nullopt;
  }

  Message& message = partial->message;
  const auto kept = std::span{packet.body}.first(std::min(packet.body.size(), limit_ - message.body.size()));
  message.body.insert(message.body.end(), kept.begin(), kept.end());
  message.truncated = kept.size() < packet.body.size();
  if (packet.eom) return std::move(message);

  if (partial_.size() == kMaxPartial) {
    const auto own = std::ranges::find(partial_, path, &Partial::path);
    partial_.erase(own == partial_.end() ? partial_.begin() : own);
    ++dropped_;
  }
  partial->sequence = after(packet.sequence);
  partial_.push_back(std::move(*partial));
  return std::nullopt;
}

void Reassembler::forget(std::uint64_t path) {
  dropped_ += std::erase_if(partial_, [path](const Partial& partial) { return partial.path == path; });
}

}  // namespace flitlab::wire::mctp
