#pragma once

#include <cstddef>
#include <map>

#include "base/error.h"
#include "fabric/manager_config.h"
#include "host/host.h"
#include "mgmt/client/session.h"
#include "sim/scheduler.h"

namespace flitlab::fabric {

/// A session whose packets are vendor-defined messages through a host's root ports, routed by ID (DSP0238).
class InBandTransport final : private mgmt::client::Transport {
 public:
  /// All three must outlive it.
  InBandTransport(sim::Scheduler& scheduler, host::Host& host, const ManagerConfig& config);

  /// Takes each switch's Routing ID from the host's enumeration. An Error names one that it did not find.
  Expected<> find_switches();
  [[nodiscard]] mgmt::client::Session& session() { return session_; }
  [[nodiscard]] const mgmt::client::Session& session() const { return session_; }

 private:
  void send(const wire::mctp::Packet& packet) override;
  void send_compact(const wire::compact::Message& message) override;
  [[nodiscard]] Instant now() const override { return timer_.now(); }
  void set_alarm(Instant when) override { timer_.set(when); }
  void on_alarm() { session_.handle_alarm(); }
  void on_tlp(const wire::Tlp& tlp);

  host::Host& host_;
  const ManagerConfig& config_;
  std::map<wire::mctp::Eid, host::ConfigAddress> upstream_ports_;
  sim::Timer timer_;
  mgmt::client::Session session_;
};

}  // namespace flitlab::fabric
