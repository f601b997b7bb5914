// What the bridges do with a TLP. router_decode.cpp finds out which of them it concerns.

#include "switch/io/router.h"

#include <algorithm>
#include <utility>

#include "regs/pci.h"
#include "wire/tlp_message.h"

namespace flitlab::sw {

using regs::aer::Cause;
using wire::Tlp;

IoRouter::IoRouter(std::span<regs::PortRegisters* const> ports, const IoConfig& config)
    : mailbox_link_{ports.empty() ? nullptr : ports[kUpstream], /*shared=*/true},
      table_{config.route_table},
      allowed_{config.allowed_requesters} {
  ensure(!ports.empty() && ports.size() - 1 <= kMaxDownstreamPorts,
         "a switch has an upstream port and at most 255 downstream ports");
  const auto downstream = ports.subspan(1);
  bridges_.reserve(ports.size());
  bridges_.emplace_back(regs::Identity{.role = regs::Role::kUpstreamPort, .multi_function = config.mailbox},
                        *ports[kUpstream]);
  if (config.mailbox)
    mailbox_.emplace(regs::Identity{.role = regs::Role::kSwitchMailbox, .multi_function = true, .cxl = false},
                     mailbox_link_);
  const regs::Identity identity{.role = regs::Role::kDownstreamPort,
                                .multi_function = functions_per_device(downstream.size()) > 1};
  for (regs::PortRegisters* port : downstream) bridges_.emplace_back(identity, *port);
}

void IoRouter::reset() {
  bridges_[kUpstream].reset();
  if (mailbox_) mailbox_->reset();
  mem_routes_.clear();
  reset_internal_bus();
}

/// Presence Detect Changed outlasts it, or a host whose link was down could not tell that a device had been
/// away.
void IoRouter::reset_internal_bus() {
  constexpr unsigned kSlot = regs::place::kExpress + regs::pci::kSlotControlStatus;
  constexpr std::uint32_t kKept = regs::pci::kPresence.mask() | regs::pci::kPresenceChanged.mask();
  for (regs::Function& bridge : std::span{bridges_}.subspan(1)) {
    const std::uint32_t kept = bridge.config().read(kSlot) & kKept;
    bridge.reset();
    bridge.config().raise(kSlot, kept);
  }
  table_.clear();
  gathered_.clear();
}

std::optional<IoRouter::Routed> IoRouter::route(std::size_t ingress, const Tlp& tlp) {
  ensure(ingress < bridges_.size(), "a TLP comes in through a port of the switch");
  const auto [action, port, cause] = decide(ingress, tlp);
  switch (action) {
    case Action::kForward:
      inspect(ingress, tlp);
      if (port == kUpstream || port == kEveryVppb) return Routed{port, tlp};
      return Routed{port, bridges_[port].pass_down(tlp).value()};
    case Action::kServe: return answer(ingress, port, serve(port, tlp));
    case Action::kMailbox:
      return answer(ingress, kUpstream, mailbox_->admit(tlp) ? mailbox_->handle(tlp) : std::nullopt);
    case Action::kRefuse:
      if (cause == Cause::kAcsViolation) ++blocked_;
      return answer(ingress, port, alert(port).refuse(tlp, cause));
    case Action::kAbsent: return answer(ingress, port, bridges_[port].absent(tlp));
    case Action::kUnexpected: log(port, {Cause::kUnexpectedCompletion, &tlp, /*advisory=*/true}); break;
    case Action::kGather: return gather(ingress);
    case Action::kDrop: break;
  }
  return std::nullopt;
}

std::optional<std::size_t> IoRouter::egress_of(std::size_t ingress, const Tlp& head) const {
  const Decision decision = decide(ingress, head);
  if (decision.action != Action::kForward || decision.port == kEveryVppb) return std::nullopt;
  return decision.port;
}

std::optional<std::size_t> IoRouter::written_by(std::size_t ingress, const Tlp& tlp) const {
  if (!tlp.is_config() || !tlp.has_data()) return std::nullopt;
  const Decision decision = decide(ingress, tlp);
  return decision.action == Action::kServe ? std::optional{decision.port} : std::nullopt;
}

/// The ultimate receiver deals with it, so here it is advisory (PCIe 6.2 §6.2.3.2.4.2).
void IoRouter::inspect(std::size_t ingress, const Tlp& tlp) {
  if (alert(ingress).admit(tlp, /*advisory=*/true) && tlp.get(wire::tlp::kPoisoned) != 0)
    log(ingress, {Cause::kPoisonedTlp, &tlp, /*advisory=*/true});
}

std::optional<Tlp> IoRouter::serve(std::size_t port, const Tlp& request) {
  regs::Function& bridge = alert(port);
  if (!bridge.admit(request)) return std::nullopt;
  const bool was_resetting = bridge.resets_secondary_bus();
  std::optional<Tlp> completion = bridge.handle(request.is_config() ? to_type0(request) : request);
  if (request.has_data()) follow_write(port, request.is_config(), was_resetting);
  return completion;
}

void IoRouter::write(std::size_t port, bool config, unsigned offset, std::uint32_t value) {
  constexpr std::uint32_t kAllBytes = 0xFFFF'FFFF;
  regs::Function& bridge = bridges_[port];
  const bool was_resetting = bridge.resets_secondary_bus();
  config ? bridge.write_config(offset, value, kAllBytes) : bridge.write_bar(offset, value, kAllBytes);
  follow_write(port, config, was_resetting);
}

void IoRouter::follow_write(std::size_t port, bool config, bool was_resetting) {
  const regs::Function& bridge = bridges_[port];
  if (port != kUpstream) table_.load(port, bridge);
  if (port == kUpstream && !config) load_decoders();
  if (was_resetting || !bridge.resets_secondary_bus()) return;
  if (port == kUpstream) reset_internal_bus();
  for (std::size_t vppb = 1; vppb < bridges_.size(); ++vppb) {
    if (port == kUpstream || port == vppb) resets_.push_back(vppb);
  }
}

std::optional<IoRouter::Routed> IoRouter::answer(std::size_t ingress, std::size_t port,
                                                 std::optional<Tlp> completion) const {
  if (!completion) return std::nullopt;
  return Routed{.egress = ingress, .tlp = bridges_[port].sealed(std::move(*completion)), .own = true};
}

/// One PME_TO_Ack goes up when each active link below has sent one (§5.3.3.2.1).
std::optional<IoRouter::Routed> IoRouter::gather(std::size_t ingress) {
  gathered_.insert(ingress);
  for (std::size_t port = 1; port < bridges_.size(); ++port) {
    if (bridges_[port].link_active() && !gathered_.contains(port)) return std::nullopt;
  }
  gathered_.clear();
  return answer(
      kUpstream, kUpstream,
      make_message(bridges_[kUpstream].id(), wire::Routing::kGathered, wire::MessageCode::kPmeToAck));
}

regs::Function& IoRouter::alert(std::size_t port) {
  if (std::ranges::count(alerted_, port) == 0) alerted_.push_back(port);
  return bridges_[port];
}

std::optional<IoRouter::Message> IoRouter::poll_message() {
  for (; !alerted_.empty(); alerted_.pop_back()) {
    const std::size_t port = alerted_.back();
    while (std::optional<Tlp> message = bridges_[port].poll_message()) {
      if (port == kUpstream || regs::aer::forwards(bridges_[kUpstream].config(), *message))
        return Message{port, std::move(*message)};
    }
  }
  return std::nullopt;
}

void IoRouter::load_decoders() {
  std::array<std::uint8_t, 256> by_number{};
  for (std::size_t port = 1; port < bridges_.size(); ++port) {
    by_number[bridges_[port].port_number()] = static_cast<std::uint8_t>(port);
  }
  mem_routes_.clear();
  for (const regs::Decoder& decoder : bridges_[kUpstream].decoders()) {
    MemRoute& route = mem_routes_.emplace_back(MemRoute{.range = decoder.range});
    std::ranges::transform(decoder.targets, route.egress.begin(),
                           [&](std::uint8_t n) { return by_number[n]; });
  }
}

}  // namespace flitlab::sw
