#include "switch/mgmt/in_band.h"

#include <utility>

#include "regs/pci.h"
#include "wire/cci/vendor.h"
#include "wire/mctp_vdm.h"

namespace flitlab::sw {

namespace compact = wire::compact;

bool InBand::handle_tlp(std::size_t vcs, const wire::Tlp& tlp) {
  return wire::mctp::is_vdm(tlp) ? handle_mctp(vcs, tlp) : handle_compact(vcs, tlp);
}

void InBand::admit(std::size_t vcs, const std::function<void()>& deliver) {
  config_.priority ? deliver() : backlog_.add(vcs, deliver);
}

/// Past the CXL.io pipeline and its queues.
void InBand::send(std::size_t vcs, wire::Tlp tlp) const {
  link::Port& port = plant_.vcss[vcs].ports().upstream();
  if (!port.is_down()) port.send(upstream_bridge(vcs).sealed(std::move(tlp)));
}

bool InBand::handle_mctp(std::size_t vcs, const wire::Tlp& tlp) {
  const std::optional<wire::mctp::Vdm> vdm = wire::mctp::decode_vdm(tlp);
  const bool broadcast = routing_of(tlp) == wire::Routing::kBroadcast;
  const bool addressed =
      (routing_of(tlp) == wire::Routing::kById && tlp.target() == upstream_bridge(vcs).id()) ||
      (vdm && vdm->packet.destination == plant_.endpoint.eid());
  if (!broadcast && !addressed) return false;
  if (!vdm) {
    ++plant_.endpoint.binding_errors().malformed;
    return true;
  }
  const mgmt::Endpoint::Path path{
      .id = vcs << 16U | raw(vdm->requester),
      .port = plant_.vcss[vcs].ports().upstream().number(),
      .send = [this, vcs, broadcast, requester = vdm->requester](const wire::mctp::Packet& packet) {
        // The answer to a broadcast goes to the root complex (DSP0238).
        const wire::Routing routing = broadcast ? wire::Routing::kToRootComplex : wire::Routing::kById;
        send(vcs, to_tlp(wire::mctp::Vdm{routing, upstream_bridge(vcs).id(), requester, packet}));
      }};
  admit(vcs, [this, path, packet = vdm->packet] { plant_.endpoint.handle_packet(path, packet); });
  return !broadcast;
}

// The vendor option.

bool InBand::handle_compact(std::size_t vcs, const wire::Tlp& tlp) {
  const std::optional<compact::Message> request = compact::decode(tlp);
  if (!request) {
    ++plant_.endpoint.binding_errors().malformed;
  } else if (request->payload.empty() && config_.drop_probes) {
    ++dropped_probes_;
  } else if (request->destination == plant_.endpoint.eid()) {
    admit(vcs, [this, vcs, request] { serve_compact(vcs, *request); });
  } else {
    return false;
  }
  return true;
}

void InBand::serve_compact(std::size_t vcs, const compact::Message& request) {
  using enum compact::Type;
  const auto type = static_cast<compact::Type>(request.type);
  if (type != kGetDeviceId && type != kSetMrd && type != kGetMrd) {
    ++plant_.endpoint.binding_errors().invalid_type;
    answer_compact(vcs, request, Code::kUnsupported, {});
    return;
  }
  // A probe of any type takes its turn as an Identify.
  const cci::Command& command = type == kGetDeviceId || request.payload.empty() ? cci::kIdentify
                                : type == kSetMrd                               ? cci::kSetMrd
                                                                                : cci::kGetMrd;
  const Origin origin{.room = compact::kMaxPayload - 1, .port = plant_.vcss[vcs].ports().upstream().number()};
  plant_.cci().submit(
      {.opcode = command.opcode, .payload = request.payload}, origin,
      [this, vcs, type, request](const cci::Message& response) {
        Bytes payload = request.payload.empty() ? Bytes{} : response.payload;
        if (const auto identity = wire::unpack<cci::Identity>(response.payload);
            identity && type == kGetDeviceId) {
          const auto revision =
              static_cast<std::uint8_t>(upstream_bridge(vcs).config().read(regs::pci::kClassRevision));
          payload = wire::pack(compact::DeviceId{identity->vendor, identity->device, revision});
        }
        answer_compact(vcs, request, response.code, std::move(payload));
      });
}

void InBand::answer_compact(std::size_t vcs, const compact::Message& request, Code code, Bytes payload) {
  payload.insert(payload.begin(), static_cast<std::uint8_t>(code));
  const compact::Message answer{.requester = upstream_bridge(vcs).id(),
                                .target = request.requester,
                                .source = plant_.endpoint.eid(),
                                .destination = request.source,
                                .type = static_cast<std::uint8_t>(request.type | compact::kAnswer),
                                .payload = std::move(payload)};
  send(vcs, to_tlp(answer, config_.compact_vendor));
}

void InBand::report(sim::Report& report) const {
  backlog_.report(report);
  report.count("management.dropped_probes", dropped_probes_);
  if (config_.compact)
    report.deviations.emplace_back(
        "compact_management: a vendor-defined message manages the switch, beside MCTP");
}

}  // namespace flitlab::sw
