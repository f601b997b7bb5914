#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <set>
#include <span>
#include <utility>
#include <vector>

#include "base/ids.h"
#include "regs/function.h"
#include "regs/hdm_decoders.h"
#include "regs/interleave.h"
#include "regs/port_registers.h"
#include "regs/port_view.h"
#include "switch/io/config.h"
#include "switch/io/route_table.h"
#include "wire/tlp.h"

namespace flitlab::sw {

/// A bridge for each port of a virtual switch, and the routing that their registers define
/// (CXL 2.0 §7.3.1). Ports are named by their index; 0 is the upstream port.
class IoRouter {
 public:
  static constexpr std::size_t kMaxDownstreamPorts = 255;
  /// As the egress of a broadcast.
  static constexpr std::size_t kEveryVppb = kMaxDownstreamPorts + 1;

  struct Routed {
    std::size_t egress = 0;
    wire::Tlp tlp;
    bool own = false;  ///< A bridge has made it.
  };
  struct Message {
    std::size_t port = 0;
    wire::Tlp tlp;
  };

  /// The ports must outlive it.
  explicit IoRouter(std::span<regs::PortRegisters* const> ports, const IoConfig& config = {});

  void reset();

  /// What leaves the switch because `tlp` came in: the TLP itself, or the switch's own completion for it.
  std::optional<Routed> route(std::size_t ingress, const wire::Tlp& tlp);
  /// The port to which route() would forward a TLP with this header. It changes nothing.
  [[nodiscard]] std::optional<std::size_t> egress_of(std::size_t ingress, const wire::Tlp& head) const;
  /// Logs a bad ECRC or poison in a TLP that passes through.
  void inspect(std::size_t ingress, const wire::Tlp& tlp);
  void log(std::size_t port, const regs::aer::Detected& error) { alert(port).log(error); }

  /// A bridge's error message, to be sent upstream. Call it until it gives none, after each call above.
  std::optional<Message> poll_message();
  /// The vPPBs on which a Secondary Bus Reset has taken effect.
  std::vector<std::size_t> take_resets() { return std::exchange(resets_, {}); }

  /// Writes a DWORD of a bridge's configuration space, or else of its BAR 0, as software would.
  void write(std::size_t port, bool config, unsigned offset, std::uint32_t value);
  /// The bridge that serves `tlp` itself, if it is a configuration write and one does.
  [[nodiscard]] std::optional<std::size_t> written_by(std::size_t ingress, const wire::Tlp& tlp) const;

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
  [[nodiscard]] const regs::Function& bridge(std::size_t port) const { return bridges_[port]; }
  /// Function 1 of the upstream port. Null if there is none.
  [[nodiscard]] regs::Function* mailbox() { return mailbox_ ? &*mailbox_ : nullptr; }
  [[nodiscard]] const RouteTable& table() const { return table_; }
  /// Requests that the allow-list has stopped.
  [[nodiscard]] std::uint64_t blocked() const { return blocked_; }

 private:
  static constexpr std::size_t kUpstream = 0;

  /// A committed decoder, with its Port Numbers looked up. One that names no port has become kUpstream.
  struct MemRoute {
    regs::InterleavedRange range;
    std::array<std::uint8_t, regs::kMaxSwitchWays> egress{};
  };

  enum class Action : std::uint8_t {
    kDrop,
    kForward,
    kServe,
    kMailbox,
    kRefuse,
    kAbsent,
    kUnexpected,
    kGather
  };
  struct Decision {
    Action action = Action::kDrop;
    std::size_t port = 0;  // The egress, or the bridge that acts.
    regs::aer::Cause cause = regs::aer::Cause::kUnsupportedRequest;
  };

  /// Downstream ports fill the internal bus in order, with as few functions to a device as will hold them
  /// all.
  static std::size_t functions_per_device(std::size_t downstream_ports) {
    return (downstream_ports + 31) / 32;
  }

  [[nodiscard]] Decision decide(std::size_t ingress, const wire::Tlp& tlp) const;
  [[nodiscard]] Decision decide_config(std::size_t ingress, const wire::Tlp& request) const;
  [[nodiscard]] Decision decide_by_address(std::size_t ingress, std::uint64_t address) const;
  [[nodiscard]] Decision decide_by_id(std::size_t ingress, const wire::Tlp& tlp, wire::Bdf destination) const;
  [[nodiscard]] Decision decide_message(std::size_t ingress, const wire::Tlp& message) const;

  std::optional<wire::Tlp> serve(std::size_t port, const wire::Tlp& request);
  [[nodiscard]] std::optional<Routed> answer(std::size_t ingress, std::size_t port,
                                             std::optional<wire::Tlp> completion) const;
  std::optional<Routed> gather(std::size_t ingress);
  regs::Function& alert(std::size_t port);
  void follow_write(std::size_t port, bool config, bool was_resetting);
  void reset_internal_bus();
  void load_decoders();

  std::vector<MemRoute> mem_routes_;
  std::vector<regs::Function> bridges_;
  regs::PortView mailbox_link_;
  std::optional<regs::Function> mailbox_;
  RouteTable table_;
  std::vector<wire::Bdf> allowed_;
  std::set<std::size_t> gathered_;
  std::vector<std::size_t> alerted_;  // Bridges that may have a message.
  std::vector<std::size_t> resets_;
  std::uint64_t blocked_ = 0;
};

}  // namespace flitlab::sw
