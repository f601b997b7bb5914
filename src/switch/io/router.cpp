#include "switch/io/router.h"

#include <algorithm>
#include <utility>

namespace flitlab::sw {
namespace {

using wire::Tlp;
using wire::TlpKind;

/// Downstream ports fill the internal bus in order, with as few functions to a device as will hold them all.
std::size_t functions_per_device(std::size_t downstream_ports) {
  constexpr std::size_t kDevicesPerBus = 32;
  return (downstream_ports + kDevicesPerBus - 1) / kDevicesPerBus;
}

// The routings of a message that leave the switch (PCIe 6.2 §2.2.8).
constexpr unsigned kToRootComplex = 0b000;
constexpr unsigned kById = 0b010;

std::optional<IoRouter::Routed> out_of(std::size_t egress, std::optional<Tlp> tlp) {
  if (!tlp) return std::nullopt;
  return IoRouter::Routed{.egress = egress, .tlp = std::move(*tlp)};
}

}  // namespace

IoRouter::IoRouter(std::span<regs::PortRegisters* const> ports) {
  ensure(!ports.empty() && ports.size() - 1 <= kMaxDownstreamPorts,
         "a switch has an upstream port and at most 255 downstream ports");
  const auto downstream = ports.subspan(1);
  bridges_.reserve(ports.size());
  bridges_.emplace_back(regs::Identity{.role = regs::Role::kUpstreamPort}, *ports[kUpstream]);
  const regs::Identity identity{.role = regs::Role::kDownstreamPort,
                                .multi_function = functions_per_device(downstream.size()) > 1};
  for (regs::PortRegisters* port : downstream) bridges_.emplace_back(identity, *port);
}

void IoRouter::reset() {
  for (regs::Function& bridge : bridges_) bridge.reset();
  mem_routes_.clear();
}

std::optional<IoRouter::Routed> IoRouter::route(std::size_t ingress, const Tlp& tlp) {
  ensure(ingress < bridges_.size(), "a TLP comes in through a port of the switch");
  if (tlp.is_config()) return route_config(ingress, tlp);
  if (tlp.is_completion()) return route_by_id(ingress, tlp, tlp.requester());
  if (tlp.is_message()) return route_message(ingress, tlp);
  if (tlp.kind() == TlpKind::kIoRd || tlp.kind() == TlpKind::kIoWr) return refuse(ingress, ingress, tlp);
  return route_by_address(ingress, tlp);
}

/// PCIe 6.2 §7.3.3.
std::optional<IoRouter::Routed> IoRouter::route_config(std::size_t ingress, const Tlp& request) {
  if (ingress != kUpstream) return refuse(ingress, ingress, request);
  const regs::Function& upstream = bridges_[kUpstream];
  const wire::Bdf target = request.target();

  if (request.kind() == TlpKind::kCfgRd0 || request.kind() == TlpKind::kCfgWr0) {
    if (function_of(target) == 0) return serve(ingress, kUpstream, request);
  } else if (!upstream.leads_to_bus(bus_of(target))) {
    return refuse(ingress, kUpstream, request);
  } else if (bus_of(target) == upstream.secondary_bus()) {
    const std::size_t functions = functions_per_device(bridges_.size() - 1);
    const std::size_t bridge = 1 + device_of(target) * functions + function_of(target);
    if (function_of(target) < functions && bridge < bridges_.size())
      return serve(ingress, bridge, to_type0(request));
  } else if (const auto egress = port_to_bus(bus_of(target))) {
    return forward(ingress, *egress, request);
  }
  return out_of(ingress, upstream.absent(request));
}

/// A bridge passes down what its windows hold, and up what they do not.
std::optional<IoRouter::Routed> IoRouter::route_by_address(std::size_t ingress, const Tlp& request) {
  const std::uint64_t address = request.address();
  const auto passes_down = [&](const regs::Function& bridge) {
    return bridge.memory_space_enabled() && bridge.in_window(address);
  };
  const auto passes_up = [&](const regs::Function& bridge) {
    return bridge.bus_master_enabled() && !bridge.in_window(address);
  };
  const regs::Function& upstream = bridges_[kUpstream];

  if (ingress != kUpstream && !passes_up(bridges_[ingress])) return refuse(ingress, ingress, request);
  if (upstream.in_bar(address)) return serve(ingress, kUpstream, request);
  if (ingress == kUpstream && !passes_down(upstream)) return refuse(ingress, kUpstream, request);

  for (std::size_t port = 1; port < bridges_.size(); ++port) {
    if (bridges_[port].in_bar(address)) return serve(ingress, port, request);
    if (passes_down(bridges_[port])) return forward(ingress, port, request);
  }
  return passes_up(upstream) ? forward(ingress, kUpstream, request) : refuse(ingress, kUpstream, request);
}

/// Our bridges ask for nothing, so what is addressed to them is dropped, like what has nowhere to go.
std::optional<IoRouter::Routed> IoRouter::route_by_id(std::size_t ingress, const Tlp& tlp,
                                                      wire::Bdf destination) {
  const unsigned bus = bus_of(destination);
  const auto egress = bridges_[kUpstream].leads_to_bus(bus) ? port_to_bus(bus) : std::optional{kUpstream};
  if (!egress || *egress == ingress) return std::nullopt;
  return forward(ingress, *egress, tlp);
}

std::optional<IoRouter::Routed> IoRouter::route_message(std::size_t ingress, const Tlp& message) {
  const unsigned routing = message.get(wire::tlp::kRouting);
  if (routing == kById) return route_by_id(ingress, message, message.target());
  if (routing == kToRootComplex && ingress != kUpstream) return forward(ingress, kUpstream, message);
  return std::nullopt;
}

std::optional<IoRouter::Routed> IoRouter::forward(std::size_t ingress, std::size_t egress, const Tlp& tlp) {
  if (egress == kUpstream) return out_of(egress, tlp);
  if (auto passed = bridges_[egress].pass_down(tlp)) return out_of(egress, std::move(passed));
  if (tlp.is_completion()) return std::nullopt;
  return tlp.is_config() ? out_of(ingress, bridges_[egress].absent(tlp)) : refuse(ingress, egress, tlp);
}

std::optional<IoRouter::Routed> IoRouter::serve(std::size_t ingress, std::size_t bridge, const Tlp& request) {
  std::optional<Tlp> answer = bridges_[bridge].handle(request);
  if (bridge == kUpstream && request.kind() == TlpKind::kMWr) load_decoders();
  return out_of(ingress, std::move(answer));
}

std::optional<IoRouter::Routed> IoRouter::refuse(std::size_t ingress, std::size_t bridge,
                                                 const Tlp& request) {
  return out_of(ingress, bridges_[bridge].refuse(request));
}

std::optional<std::size_t> IoRouter::port_to_bus(unsigned bus) const {
  for (std::size_t port = 1; port < bridges_.size(); ++port) {
    if (bridges_[port].leads_to_bus(bus)) return port;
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
