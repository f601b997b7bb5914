#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <optional>

#include "mgmt/endpoint.h"
#include "regs/device_registers.h"
#include "sim/report.h"
#include "switch/config.h"
#include "switch/mgmt/binding_commands.h"
#include "switch/mgmt/downlinks.h"
#include "switch/mgmt/gate.h"
#include "switch/mgmt/in_band.h"
#include "switch/mgmt/mld_commands.h"
#include "switch/mgmt/mrd_commands.h"
#include "switch/mgmt/plant.h"
#include "switch/mgmt/port_commands.h"
#include "switch/mgmt/reset_commands.h"

namespace flitlab::sw {

/// A switch's management engine: its MCTP endpoint, its command interface, and the command sets behind that.
class ManagementEngine {
 public:
  ManagementEngine(const mgmt::Context& context, const Config& config, const link::Ports& ports,
                   std::deque<VirtualSwitch>& vcss, Binder& binder, Gate& gate);

  [[nodiscard]] mgmt::Endpoint& endpoint() { return endpoint_; }
  /// `listener` is told of each MRD that a manager has brought in or done away with.
  void on_remap(MrdCommands::Listener listener) { mrds_.add_listener(std::move(listener)); }

  /// Sees each TLP that is a completion or management, without its prefix. True if it has taken it.
  bool handle_tlp(std::size_t port, const wire::Tlp& tlp);
  /// From the logical device that the fabric manager owns.
  void handle_error_message(std::size_t port, const wire::Tlp& message) {
    mlds_.handle_error_message(port, message);
  }
  /// On a link that no host owns.
  void handle_link_error(std::size_t port, regs::aer::Cause cause) { ports_.handle_link_error(port, cause); }
  void handle_link_up(std::size_t port) { ports_.handle_link_change(port); }
  void handle_link_down(std::size_t port);

  /// A command, or a reset that was ordered, is under way.
  [[nodiscard]] bool busy() const {
    return (!component_.cci().idle() && !component_.cci().holds_background()) || resets_.resetting();
  }
  void report(sim::Report& report) const;

 private:
  void attach_mailbox(VirtualSwitch& vcs);
  void on_reset();

  MgmtConfig config_;
  mgmt::Component component_;
  mgmt::Endpoint endpoint_;
  Agenda agenda_;
  Plant plant_;
  Downlinks downlinks_;
  BindingCommands bindings_;
  PortCommands ports_;
  MldCommands mlds_;
  MrdCommands mrds_;
  ResetCommands resets_;
  InBand in_band_;
  std::deque<regs::DeviceRegisters> mailboxes_;  // By VCS, if there are any.
};

}  // namespace flitlab::sw
