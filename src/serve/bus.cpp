#include "serve/bus.h"

#include "fabric/system.h"

namespace flitlab::serve {

Bus::Bus(fabric::System& system) : system_{system} {
  for (const auto& part : system.switches) {
    if (part) endpoints_.push_back(&part->endpoint());
  }
  for (const auto& part : system.devices) {
    if (mgmt::Endpoint* endpoint = part ? part->endpoint() : nullptr) endpoints_.push_back(endpoint);
  }
}

std::string Bus::describe() const {
  std::string text;
  for (mgmt::Endpoint* endpoint : endpoints_) {
    text += fmt::format("{}{} has EID {}", text.empty() ? "" : ", ",
                        endpoint->component().cci().context().name, endpoint->eid());
  }
  return text;
}

bool Bus::deliver(const mgmt::Endpoint::Path& path, const wire::mctp::Packet& packet) const {
  announce(packet, /*inbound=*/true);
  const bool broadcast = packet.destination == wire::mctp::kBroadcastEid;
  for (mgmt::Endpoint* endpoint : endpoints_) {
    if (!endpoint->takes(packet.destination)) continue;
    endpoint->handle_packet(path, packet);
    if (!broadcast) return true;
  }
  return broadcast;
}

void Bus::announce(const wire::mctp::Packet& packet, bool inbound) const {
  Bytes bytes;
  system_.events.out_of_band.emit([&] {
    bytes = encode(packet);
    return events::OutOfBand{system_.scheduler.now(), inbound, bytes};
  });
}

void Bus::count(const wire::mctp::Deframer::Errors& errors) const {
  for (mgmt::Endpoint* endpoint : endpoints_) {
    endpoint->binding_errors().bad_checksum += errors.bad_checksum;
    endpoint->binding_errors().malformed += errors.bad_frame;
  }
}

void Bus::forget(std::uint64_t path) const {
  for (mgmt::Endpoint* endpoint : endpoints_) endpoint->forget(path);
}

}  // namespace flitlab::serve
