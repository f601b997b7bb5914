#include "switch/io/pipeline.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace flitlab::sw {

using wire::Tlp;
using wire::TlpKind;

IoPipeline::IoPipeline(IoConfig config, VcsPorts& ports, IoEgress& egress)
    : config_{std::move(config)},
      ports_{ports},
      egress_{egress},
      router_{ports.registers(), config_},
      slots_{ports, router_},
      cuts_(ports.size()) {
  for (std::size_t vppb = 1; vppb < ports_.size(); ++vppb) follow_slot(vppb);
}

/// Calls `write`, which changes that bridge's registers, and acts on what it has changed.
template <typename Write>
void IoPipeline::configure(std::size_t port, const Write& write) {
  using enum wire::cci::VcsEvent::Type;
  const auto tell = [this](std::size_t vppb, wire::cci::VcsEvent::Type type) {
    if (vppb != kUpstream && on_host_action_) on_host_action_(vppb, type);
  };
  const std::uint16_t link_control = slots_.link_control(port);
  const std::uint16_t slot_control = slots_.slot_control(port);
  write();
  if (port != kUpstream) follow_slot(port);
  if (slots_.link_control(port) != link_control) tell(port, kLinkControlUpdate);
  if (slots_.slot_control(port) != slot_control) tell(port, kSlotControlUpdate);
  for (const std::size_t vppb : router_.take_resets()) {
    ports_.reset(vppb);
    follow_slot(vppb);
    tell(vppb, kSecondaryBusReset);
  }
}

void IoPipeline::handle_tlp(std::size_t port, const Tlp& tlp, IoEgress::Hold hold) {
  if (const std::optional<std::size_t> bridge = router_.written_by(port, tlp)) {
    configure(*bridge, [&] { forward(port, tlp, hold); });
  } else if (tlp.is_completion() || (ports_.is_occupied(port) && ports_.is_enabled(port))) {
    forward(port, tlp, hold);
  }
  egress_.let_go(std::move(hold));
  send_error_messages();
}

std::uint32_t IoPipeline::access(std::size_t port, bool config, unsigned offset,
                                 std::optional<std::uint32_t> written) {
  if (written) configure(port, [&] { router_.write(port, config, offset, *written); });
  const regs::Function& bridge = router_.bridge(port);
  return config ? bridge.config().read(offset) : bridge.read_bar(offset);
}

void IoPipeline::forward(std::size_t port, const Tlp& tlp, const IoEgress::Hold& hold) {
  if (auto routed = router_.route(port, tlp); routed && routed->own) {
    send(port, routed->egress, std::move(routed->tlp), hold);
  } else if (routed && routed->egress != IoRouter::kEveryVppb) {
    if (tlp.is_config() && tlp.has_data()) ports_.set_open(routed->egress, true);
    send(port, routed->egress, pass(port, routed->egress, routed->tlp), hold);
  } else if (routed) {
    for (std::size_t vppb = 1; vppb < ports_.size(); ++vppb) {
      if (ports_.is_present(vppb)) send(port, vppb, pass(port, vppb, tlp), hold);
    }
  }
}

// Slots.

void IoPipeline::follow_slot(std::size_t vppb) {
  std::optional<Tlp> interrupt = slots_.follow(vppb);
  if (interrupt && router_.bridge(kUpstream).bus_master_enabled())
    send(vppb, kUpstream, std::move(*interrupt), {});
}

void IoPipeline::press_button(std::size_t vppb) {
  slots_.press_button(vppb);
  follow_slot(vppb);
}

void IoPipeline::abandon(std::size_t vppb) {
  const regs::Function& bridge = router_.bridge(vppb);
  std::erase_if(asked_, [&](const auto& entry) {
    const auto& [head, ingress, egress] = entry.second;
    if (egress == vppb) send(vppb, ingress, bridge.sealed(bridge.absent(head)), {});
    return egress == vppb || ingress == vppb;
  });
}

bool IoPipeline::is_idle(std::size_t vppb) const {
  for (std::size_t port = 0; port < ports_.size(); ++port) {
    if (ports_[port].port != nullptr && egress_.holds(ports_[port].index, ports_[vppb].index)) return false;
  }
  return cuts_[vppb] == 0 &&
         std::ranges::none_of(asked_, [vppb](const auto& entry) { return entry.second.egress == vppb; });
}

void IoPipeline::reset() {
  router_.reset();
  asked_.clear();
  for (std::size_t vppb = 1; vppb < ports_.size(); ++vppb) {
    ports_.clear_link_disable(vppb);
    follow_slot(vppb);
  }
}

// Forwarding.

/// The ECRC follows the fields that change, and stays wrong if it was.
Tlp IoPipeline::rewritten(std::size_t egress, Tlp tlp) const {
  Tlp header{.header = tlp.header};
  const wire::Bdf own = router_.bridge(kUpstream).id();
  if (config_.rewrite_completer_id && egress == kUpstream && tlp.is_completion())
    header.set(wire::tlp::kCompleter, raw(own));
  if (config_.rewrite_requester_id && !tlp.is_completion() && !tlp.is_message())
    header.set(wire::tlp::kRequester, raw(own));
  for (const auto [port, from, to] : config_.tc_map) {
    if (ports_[egress].port != nullptr && port == ports_[egress].port->number() &&
        from == tlp.get(wire::tlp::kTrafficClass) &&
        (tlp.kind() == TlpKind::kMRd || tlp.kind() == TlpKind::kMWr)) {
      header.set(wire::tlp::kTrafficClass, to);
    }
  }
  if (header.header == tlp.header) return tlp;
  const std::uint32_t error = tlp.digest ^ ecrc(tlp);
  tlp.header = header.header;
  if (tlp.get(wire::tlp::kDigestPresent) != 0) tlp.digest = ecrc(tlp) ^ error;
  return tlp;
}

/// Counts a TLP that goes through, and gives it as it leaves.
Tlp IoPipeline::pass(std::size_t port, std::size_t egress, const Tlp& tlp) {
  Tlp leaving = rewritten(egress, tlp);
  ensure(
      config_.rewrite_requester_id || (leaving.requester() == tlp.requester() && leaving.tag() == tlp.tag()),
      "a switch passes Requester ID and Tag untouched");
  if (tlp.is_completion()) {
    asked_.erase({tlp.requester(), tlp.tag()});
  } else if (tlp.fc_type() == wire::FcType::kNonPosted) {
    asked_[{tlp.requester(), tlp.tag()}] = {{.header = tlp.header}, port, egress};
  }
  ++forwarded_;
  if (port != kUpstream && egress != kUpstream) ++peer_to_peer_;
  if (leaving.header != tlp.header) ++rewritten_;
  return leaving;
}

void IoPipeline::send(std::size_t port, std::size_t egress, Tlp tlp, IoEgress::Hold hold) {
  if (!ports_.is_present(egress)) return;
  const std::size_t ingress = ports_[ports_[port].port ? port : kUpstream].index;
  egress_.push(ingress, ports_[egress].index, ports_.addressed(egress, std::move(tlp)), std::move(hold));
}

/// A bridge's message queues behind the writes that came in through its port.
void IoPipeline::send_error_messages() {
  while (auto message = router_.poll_message()) send(message->port, kUpstream, std::move(message->tlp), {});
}

void IoPipeline::report_error(std::size_t port, const regs::aer::Detected& error) {
  router_.log(port, error);
  send_error_messages();
}

// Cut-through. Only a TLP that no other waits ahead of is cut through, so it passes none.

std::optional<std::size_t> IoPipeline::cut_through(std::size_t port, const std::shared_ptr<io::Flow>& flow) {
  const std::optional<std::size_t> egress = router_.egress_of(port, flow->tlp);
  if (!egress || !ports_.is_present(port) || !ports_.is_present(*egress)) return std::nullopt;
  const VcsPorts::Binding& out = ports_[*egress];
  const std::optional<std::size_t> lead = out.port->lead_for(*ports_[port].port);
  if (!lead || flow->ready < *lead || !egress_.is_clear(out.index, flow->tlp.fc_type())) return std::nullopt;
  flow->tlp = ports_.addressed(*egress, rewritten(*egress, std::move(flow->tlp)));
  out.port->send(flow);
  ++cuts_[*egress];
  return egress;
}

void IoPipeline::feed(std::size_t egress) {
  if (link::Port* port = ports_[egress].port) port->follow_flow();
}

void IoPipeline::finish(std::size_t port, std::size_t egress, io::Flow& flow, const Tlp& whole) {
  ++cut_through_;
  --cuts_[egress];
  router_.inspect(port, whole);
  const Tlp leaving = pass(port, egress, whole);
  flow.tlp.digest = leaving.digest;
  flow.end = io::Flow::End::kGood;
  feed(egress);
  send_error_messages();
}

void IoPipeline::nullify(std::size_t egress, io::Flow& flow) {
  ++nullified_;
  --cuts_[egress];
  flow.end = io::Flow::End::kBad;
  feed(egress);
}

void IoPipeline::report(const std::string& prefix, sim::Report& report) const {
  const RouteTable& table = router_.table();
  report.count(prefix + "routes", table.size(), false);
  report.count(prefix + "forwarded", forwarded_, false);
  report.count(prefix + "peer_to_peer", peer_to_peer_);
  report.count(prefix + "cut_through", cut_through_);
  report.count(prefix + "nullified", nullified_);
  report.count(prefix + "rewritten", rewritten_);
  report.count(prefix + "blocked", router_.blocked());
  if (table.overflowed()) {
    report.problems.push_back(fmt::format(
        "its bridges claim more ranges than the {} entries of its route table, and the rest are not routed",
        table.capacity()));
  }
  if (config_.rewrite_completer_id)
    report.deviations.emplace_back("rewrite_completer_id: completions going upstream bear the switch's ID");
  if (!config_.tc_map.empty())
    report.deviations.emplace_back("tc_map: the traffic class of memory requests is rewritten");
}

}  // namespace flitlab::sw
