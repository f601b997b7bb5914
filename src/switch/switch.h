#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <span>
#include <string>
#include <vector>

#include "link/ports.h"
#include "sim/report.h"
#include "switch/binder.h"
#include "switch/config.h"
#include "switch/crossbar.h"
#include "switch/io/egress.h"
#include "switch/io/ingress.h"
#include "switch/mgmt/engine.h"
#include "switch/predecoder.h"
#include "switch/virtual_switch.h"

namespace flitlab::sw {

/// A switch. It hands what each port receives to the virtual switch that the port, or the logical device, is
/// bound to, and there to the pipeline that the pre-decoder names.
class Switch final : private link::PortOwner, private io::Client {
 public:
  Switch(link::Context context, const Config& config, std::span<const link::PortSpec> ports,
         std::span<const VcsSpec> virtual_switches, const mgmt::Context& management);

  [[nodiscard]] const link::Ports& ports() const { return ports_; }
  /// In the order of their specs.
  [[nodiscard]] VirtualSwitch& vcs(std::size_t index) { return virtual_switches_[index]; }
  [[nodiscard]] Binder& binder() { return binder_; }
  [[nodiscard]] mgmt::Endpoint& endpoint() { return engine_.endpoint(); }
  [[nodiscard]] ManagementEngine& engine() { return engine_; }
  /// An MRD update or a command has been asked for, and has not taken effect yet.
  [[nodiscard]] bool updating() const;
  [[nodiscard]] sim::Report report() const;
  [[nodiscard]] std::vector<std::string> waiting_for() const;

 private:
  [[nodiscard]] Shared shared() { return {ports_, mlds_, io_, cache_, mem_}; }
  std::deque<VirtualSwitch> make_virtual_switches(link::Context context, const Config& config,
                                                  std::span<const VcsSpec> specs);

  void admit(std::size_t port, const wire::Message& message);
  void admit(std::size_t port, wire::Tlp tlp);

  void on_message(std::size_t port, const wire::Message& message) override;
  void on_tlp(std::size_t port, const wire::Tlp& received) override;
  void on_room(std::size_t port) override;
  void on_tlp_room(std::size_t port) override { io_.handle_room(port); }
  void on_viral(std::size_t port, std::uint16_t ld_ids) override;
  void on_link_up(std::size_t port) override;
  void on_link_down(std::size_t port) override;

  void on_alarm(std::size_t port) override { ingresses_[port].handle_alarm(); }
  void on_link_error(std::size_t port, regs::aer::Cause cause) override;
  void on_arriving(std::size_t port, const io::Arriving& arriving) override;

  link::Ports ports_;
  std::deque<MldPort> mlds_;
  IoEgress io_;
  std::deque<IoIngress> ingresses_;
  Crossbar cache_;
  Crossbar mem_;
  std::deque<VirtualSwitch> virtual_switches_;
  Binder binder_;
  Gate gate_;
  ManagementEngine engine_;
  std::optional<std::uint16_t> compact_vendor_;
  bool management_priority_;
  std::array<std::uint64_t, kLaneNames.size()> sorted_{};
  std::uint64_t unbound_ = 0;  // What came from a port or a logical device that no host has.
};

}  // namespace flitlab::sw
