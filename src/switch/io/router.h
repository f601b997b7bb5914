#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "base/ids.h"
#include "regs/function.h"
#include "regs/hdm_decoders.h"
#include "regs/interleave.h"
#include "regs/port_registers.h"
#include "wire/tlp.h"

namespace flitlab::sw {

/// A bridge for each port of a virtual switch, and the routing that their registers define
/// (CXL 2.0 §7.3.1). Ports are named by their index; 0 is the upstream port.
class IoRouter {
 public:
  static constexpr std::size_t kMaxDownstreamPorts = 255;

  struct Routed {
    std::size_t egress = 0;
    wire::Tlp tlp;
  };

  /// The ports must outlive it.
  explicit IoRouter(std::span<regs::PortRegisters* const> ports);

  void reset();

  /// What leaves the switch because `tlp` came in: the TLP itself, or the switch's own completion for it.
  std::optional<Routed> route(std::size_t ingress, const wire::Tlp& tlp);

  /// The port to which the HDM decoders send a CXL.mem request.
  [[nodiscard]] std::optional<std::size_t> decode(Hpa address) const {
    for (const MemRoute& route : mem_routes_) {
      if (!route.range.contains(address)) continue;
      const std::size_t egress = route.egress[route.range.interleave.way(address)];
      return egress == kUpstream ? std::nullopt : std::optional{egress};
    }
    return std::nullopt;
  }
  [[nodiscard]] regs::Function& bridge(std::size_t port) { return bridges_[port]; }

 private:
  static constexpr std::size_t kUpstream = 0;

  /// A committed decoder, with its Port Numbers looked up. One that names no port has become kUpstream.
  struct MemRoute {
    regs::InterleavedRange range;
    std::array<std::uint8_t, regs::kMaxSwitchWays> egress{};
  };

  std::optional<Routed> route_config(std::size_t ingress, const wire::Tlp& request);
  std::optional<Routed> route_by_address(std::size_t ingress, const wire::Tlp& request);
  std::optional<Routed> route_by_id(std::size_t ingress, const wire::Tlp& tlp, wire::Bdf destination);
  std::optional<Routed> route_message(std::size_t ingress, const wire::Tlp& message);

  std::optional<Routed> forward(std::size_t ingress, std::size_t egress, const wire::Tlp& tlp);
  std::optional<Routed> serve(std::size_t ingress, std::size_t bridge, const wire::Tlp& request);
  std::optional<Routed> refuse(std::size_t ingress, std::size_t bridge, const wire::Tlp& request);
  [[nodiscard]] std::optional<std::size_t> port_to_bus(unsigned bus) const;
  void load_decoders();

  std::vector<MemRoute> mem_routes_;
  std::vector<regs::Function> bridges_;
};

}  // namespace flitlab::sw
