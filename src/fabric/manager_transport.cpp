#include "fabric/manager_transport.h"

#include "wire/mctp_vdm.h"

namespace flitlab::fabric {
namespace {

/// A root port's, in its own segment. The managers of one host are told apart by their EIDs.
constexpr wire::Bdf kManagerId = wire::make_bdf(0, 0, 0);
constexpr Duration kInBandPoll = std::chrono::nanoseconds{500};

}  // namespace

InBandTransport::InBandTransport(sim::Scheduler& scheduler, host::Host& host, const ManagerConfig& config)
    : host_{host},
      config_{config},
      timer_{scheduler, this, sim::calls<&InBandTransport::on_alarm>},
      session_{*this,
               {.eid = config.eid,
                .group = config.eid,
                .timeout = config.settings.timeout,
                .background_timeout = config.settings.background_timeout,
                .poll = kInBandPoll,
                .compact = config.settings.compact}} {
  host.on_vendor_message([this](std::size_t /*port*/, const wire::Tlp& tlp) { on_tlp(tlp); });
}

Expected<> InBandTransport::find_switches() {
  const host::Hierarchy& hierarchy = host_.root_complex().hierarchy();
  for (const auto& [eid, path] : config_.paths) {
    const auto found = hierarchy.find(path);
    if (found == hierarchy.end() || !found->second.function)
      return fail({}, "its host has not found the switch with EID {}, at {}", eid, host::to_string(path));
    upstream_ports_[eid] = found->second.function->header;
  }
  return {};
}

void InBandTransport::send(const wire::mctp::Packet& packet) {
  const host::ConfigAddress& to = upstream_ports_.at(packet.destination);
  host_.ports()[to.segment].send(
      wire::mctp::to_tlp({.requester = kManagerId, .target = to.id, .packet = packet}));
}

void InBandTransport::send_compact(const wire::compact::Message& message) {
  const host::ConfigAddress& to = upstream_ports_.at(message.destination);
  wire::compact::Message routed = message;
  routed.requester = kManagerId;
  routed.target = to.id;
  host_.ports()[to.segment].send(wire::compact::to_tlp(routed, config_.settings.compact_vendor));
}

void InBandTransport::on_tlp(const wire::Tlp& tlp) {
  if (const auto vdm = wire::mctp::decode_vdm(tlp)) {
    session_.handle_packet(vdm->packet);
  } else if (wire::compact::is_compact(tlp, config_.settings.compact_vendor)) {
    if (const auto message = wire::compact::decode(tlp)) session_.handle_compact(*message);
  }
}

}  // namespace flitlab::fabric
