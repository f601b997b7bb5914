// Where a TLP goes, from its header and the bridges' registers alone.

#include <algorithm>

#include "switch/io/router.h"
#include "wire/tlp_message.h"

namespace flitlab::sw {

using regs::aer::Cause;
using wire::Tlp;
using wire::TlpKind;

IoRouter::Decision IoRouter::decide(std::size_t ingress, const Tlp& tlp) const {
  if (tlp.is_config()) return decide_config(ingress, tlp);
  if (tlp.is_completion()) return decide_by_id(ingress, tlp, tlp.requester());
  if (tlp.is_message()) return decide_message(ingress, tlp);
  if (tlp.kind() == TlpKind::kIoRd || tlp.kind() == TlpKind::kIoWr) return {Action::kRefuse, ingress};
  if (ingress != kUpstream && !allowed_.empty() && std::ranges::count(allowed_, tlp.requester()) == 0)
    return {Action::kRefuse, ingress, Cause::kAcsViolation};
  if (mailbox_ && ingress == kUpstream && mailbox_->in_bar(tlp.address())) return {Action::kMailbox};
  return decide_by_address(ingress, tlp.address());
}

/// PCIe 6.2 §7.3.3.
IoRouter::Decision IoRouter::decide_config(std::size_t ingress, const Tlp& request) const {
  if (ingress != kUpstream) return {Action::kRefuse, ingress};
  const regs::Function& upstream = bridges_[kUpstream];
  const wire::Bdf target = request.target();

  if (request.kind() == TlpKind::kCfgRd0 || request.kind() == TlpKind::kCfgWr0) {
    if (function_of(target) == 0) return {Action::kServe, kUpstream};
    if (function_of(target) == 1 && mailbox_) return {Action::kMailbox};
  } else if (!upstream.leads_to_bus(bus_of(target))) {
    return {Action::kRefuse, kUpstream};
  } else if (bus_of(target) == upstream.secondary_bus()) {
    const std::size_t functions = functions_per_device(bridges_.size() - 1);
    const std::size_t port = 1 + device_of(target) * functions + function_of(target);
    if (function_of(target) < functions && port < bridges_.size()) return {Action::kServe, port};
  } else if (const auto port = table_.find(RouteTable::Kind::kBuses, bus_of(target))) {
    return {bridges_[*port].pass_down(request) ? Action::kForward : Action::kAbsent, *port};
  }
  return {Action::kAbsent, kUpstream};
}

/// A bridge passes down what its windows hold, and up what they do not.
IoRouter::Decision IoRouter::decide_by_address(std::size_t ingress, std::uint64_t address) const {
  const auto passes_up = [&](const regs::Function& bridge) {
    return bridge.bus_master_enabled() && !bridge.in_window(address);
  };
  const regs::Function& upstream = bridges_[kUpstream];

  if (ingress != kUpstream && !passes_up(bridges_[ingress])) return {Action::kRefuse, ingress};
  if (upstream.in_bar(address)) return {Action::kServe, kUpstream};
  if (ingress == kUpstream && !(upstream.memory_space_enabled() && upstream.in_window(address)))
    return {Action::kRefuse, kUpstream};

  if (const auto port = table_.find(RouteTable::Kind::kRegisters, address)) return {Action::kServe, *port};
  if (const auto port = table_.find(RouteTable::Kind::kWindow, address))
    return {bridges_[*port].link_active() ? Action::kForward : Action::kRefuse, *port};
  return {passes_up(upstream) ? Action::kForward : Action::kRefuse, kUpstream};
}

/// Our bridges ask for nothing and take no message, so what is addressed to them has nowhere to go.
IoRouter::Decision IoRouter::decide_by_id(std::size_t ingress, const Tlp& tlp, wire::Bdf destination) const {
  const unsigned bus = bus_of(destination);
  const auto port = bridges_[kUpstream].leads_to_bus(bus) ? table_.find(RouteTable::Kind::kBuses, bus)
                                                          : std::optional{kUpstream};
  if (!port || *port == ingress) return {tlp.is_completion() ? Action::kUnexpected : Action::kDrop, ingress};
  return {*port == kUpstream || bridges_[*port].link_active() ? Action::kForward : Action::kDrop, *port};
}

/// §2.2.8. The reserved routings end at the receiver, as a local message does.
IoRouter::Decision IoRouter::decide_message(std::size_t ingress, const Tlp& message) const {
  const Decision wrong_way{Action::kRefuse, ingress, Cause::kMalformedTlp};
  const bool from_above = ingress == kUpstream;
  switch (routing_of(message)) {
    case wire::Routing::kToRootComplex:
      if (from_above) return wrong_way;
      if (is_error_message(message) && !(regs::aer::forwards(bridges_[ingress].config(), message) &&
                                         regs::aer::forwards(bridges_[kUpstream].config(), message))) {
        return {};
      }
      return {Action::kForward, kUpstream};
    case wire::Routing::kByAddress: return decide_by_address(ingress, message.address());
    case wire::Routing::kById: return decide_by_id(ingress, message, message.target());
    case wire::Routing::kBroadcast: return from_above ? Decision{Action::kForward, kEveryVppb} : wrong_way;
    case wire::Routing::kGathered: return from_above ? wrong_way : Decision{Action::kGather};
    default: return {};
  }
}

}  // namespace flitlab::sw
