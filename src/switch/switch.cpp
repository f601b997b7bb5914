#include "switch/switch.h"

#include <fmt/core.h>

#include <algorithm>
#include <iterator>
#include <utility>

#include "switch/mgmt/saved_state.h"
#include "wire/mem.h"

namespace flitlab::sw {
namespace {

/// Sends a management message on past the queues. False if it has no single way out.
bool overtake(VirtualSwitch& vcs, std::size_t ingress, const wire::Tlp& message) {
  const VcsPorts& ports = vcs.ports();
  const std::optional<std::size_t> egress = vcs.io().router().egress_of(ingress, message);
  if (!egress || !ports.is_present(*egress)) return false;
  ports[*egress].port->send(ports.addressed(*egress, message));
  return true;
}

}  // namespace

Switch::Switch(link::Context context, const Config& config, std::span<const link::PortSpec> ports,
               std::span<const VcsSpec> virtual_switches, const mgmt::Context& management)
    : ports_{context, ports, *this},
      io_{ports_},
      cache_{context.scheduler, ports_, CachePipeline::latency(config), config.egress_queue},
      mem_{context.scheduler, ports_, config.mem.latency, config.egress_queue},
      virtual_switches_{
          make_virtual_switches(context, config, restored(virtual_switches, config.mgmt.storage))},
      binder_{context.scheduler, virtual_switches_, shared()},
      gate_{ports_,
            virtual_switches.size(),
            {[this](std::size_t port, const wire::Message& message) { admit(port, message); },
             [this](std::size_t port, const wire::Tlp& tlp) { admit(port, tlp); }}},
      engine_{management, config, ports_, virtual_switches_, binder_, gate_},
      compact_vendor_{config.mgmt.compact ? std::optional{config.mgmt.compact_vendor} : std::nullopt},
      management_priority_{config.mgmt.priority} {
  for (std::size_t port = 0; port < ports_.size(); ++port) {
    ingresses_.emplace_back(config.io, ports_[port], port, io_);
    ports_[port].set_io_client(*this);
  }
}

std::deque<VirtualSwitch> Switch::make_virtual_switches(link::Context context, const Config& config,
                                                        std::span<const VcsSpec> specs) {
  for (std::size_t port = 0; port < ports_.size(); ++port) mlds_.emplace_back(ports_[port]);
  std::deque<VirtualSwitch> made;
  for (const VcsSpec& spec : specs) {
    const std::size_t upstream = made.emplace_back(context, config, spec, shared()).ports()[kUpstream].index;
    if (config.arbitration != Arbitration::kWeighted) continue;
    io_.set_weight(upstream, spec.tenant.weight);
    mem_.set_weight(upstream, spec.tenant.weight);
  }
  return made;
}

void Switch::on_message(std::size_t port, const wire::Message& message) {
  if (gate_.watchful() && gate_.hold(port, message)) [[unlikely]] {
    return;
  }
  admit(port, message);
}

[[gnu::always_inline]] inline void Switch::admit(std::size_t port, const wire::Message& message) {
  const Lane lane = predecode(message);
  ++sorted_[raw(lane)];
  const bool names_ld = lane == Lane::kMem && ports_[port].is_mld();
  const auto [vcs, member] = binder_.members(port)[names_ld ? message.get(wire::s2m_ld_id(message)) : 0];
  if (vcs == nullptr) [[unlikely]] {
    ++unbound_;
    ports_[port].release(message.channel);
  } else if (lane == Lane::kCache) {
    vcs->cache().handle_message(member, message);
  } else if (member == kUpstream) {
    vcs->mem().handle_request(message);
  } else {
    vcs->mem().handle_response(member, message);
  }
}

void Switch::on_tlp(std::size_t port, const wire::Tlp& received) {
  if (!gate_.hold(port, received)) admit(port, received);
}

void Switch::admit(std::size_t port, wire::Tlp tlp) {
  const std::optional<unsigned> ld = ports_[port].is_mld() ? take_ld_id(tlp) : 0;
  const Lane lane = predecode(tlp, compact_vendor_);
  if ((lane == Lane::kManagement || tlp.is_completion()) && engine_.handle_tlp(port, ld, tlp)) {
    ++sorted_[raw(Lane::kManagement)];
  } else if (ld == wire::kFmLd) {
    is_error_message(tlp) ? engine_.handle_error_message(port, tlp) : mlds_[port].handle_tlp(tlp);
  } else if (!ld || *ld >= wire::kMaxLogicalDevices) {
    ports_[port].refuse_ld(ld);
  } else if (const auto [vcs, member] = binder_.members(port)[*ld]; vcs == nullptr) {
    ++unbound_;
  } else if (vcs->cache().handle_tlp(member, tlp)) {
    ++sorted_[raw(Lane::kCache)];
  } else {
    ++sorted_[raw(lane)];
    if (lane == Lane::kManagement && management_priority_ && overtake(*vcs, member, tlp)) return;
    ingresses_[port].handle_tlp({&vcs->io(), member}, std::move(tlp));
  }
}

/// Nothing from an MLD is cut through: until its LCRC is in, an LD-ID could name the wrong host.
void Switch::on_arriving(std::size_t port, const io::Arriving& arriving) {
  const auto [vcs, member] = binder_.members(port)[0];
  if (vcs == nullptr || ports_[port].is_mld()) return;
  ingresses_[port].handle_arriving({&vcs->io(), member}, gate_.stops_tlps(port) ? io::Arriving{} : arriving);
}

/// The errors of an MLD's link go to its PPB, and to every vPPB that is bound to it (CXL 2.0 §7.2.7).
void Switch::on_link_error(std::size_t port, regs::aer::Cause cause) {
  if (ports_[port].is_mld() || binder_.members(port)[0].vcs == nullptr)
    engine_.handle_link_error(port, cause);
  for (const auto [vcs, member] : binder_.members(port)) {
    if (vcs != nullptr) vcs->io().report_link_error(member, cause);
  }
}

void Switch::on_room(std::size_t port) {
  mem_.handle_room(port);
  cache_.handle_room(port);
  if (const auto [vcs, member] = binder_.members(port)[0]; vcs) vcs->cache().handle_room(member);
}

void Switch::on_viral(std::size_t port, std::uint16_t ld_ids) {
  for (unsigned ld = 0; ld < wire::kMaxLogicalDevices; ++ld) {
    const auto [vcs, member] = binder_.members(port)[ld];
    if (vcs != nullptr && (ports_[port].is_mld() ? wire::is_viral(ld_ids, ld) : ld == 0))
      vcs->handle_viral(member);
  }
}

void Switch::on_link_up(std::size_t port) {
  engine_.handle_link_up(port);
  binder_.handle_link_up(port);
}

void Switch::on_link_down(std::size_t port) {
  gate_.handle_link_down(port);
  engine_.handle_link_down(port);
  io_.handle_link_down(port);
  ingresses_[port].handle_link_down();
  mem_.handle_link_down(port);
  cache_.handle_link_down(port);
  mlds_[port].handle_link_down();
  binder_.handle_link_down(port);
}

bool Switch::updating() const {
  return engine_.busy() || std::ranges::any_of(virtual_switches_,
                                               [](const VirtualSwitch& vcs) { return vcs.mem().updating(); });
}

sim::Report Switch::report() const {
  sim::Report report;
  for (std::size_t lane = 0; lane < sorted_.size(); ++lane)
    report.count(fmt::format("received.{}", kLaneNames[lane]), sorted_[lane], false);
  report.count("received.unbound", unbound_);
  engine_.report(report);
  for (const VirtualSwitch& vcs : virtual_switches_) vcs.report(report);
  return report;
}

std::vector<std::string> Switch::waiting_for() const {
  std::vector<std::string> waits = mem_.waiting_for();
  std::ranges::move(io_.waiting_for(), std::back_inserter(waits));
  std::ranges::move(cache_.waiting_for(), std::back_inserter(waits));
  for (const VirtualSwitch& vcs : virtual_switches_)
    std::ranges::move(vcs.waiting_for(), std::back_inserter(waits));
  return waits;
}

}  // namespace flitlab::sw
