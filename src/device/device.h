#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "device/cache/agent.h"
#include "device/config.h"
#include "device/io/agent.h"
#include "device/memory.h"
#include "device/mgmt/agent.h"
#include "link/port.h"
#include "mgmt/endpoint.h"
#include "sim/report.h"

namespace flitlab::device {

/// A device: a port, and an agent for each protocol behind it.
class Device final : private link::PortOwner {
 public:
  Device(link::Context context, const Config& config, std::uint64_t serial, const link::PortSpec& port,
         const mgmt::Context& management);

  [[nodiscard]] link::Port& port() { return port_; }
  [[nodiscard]] IoAgent& io() { return io_; }
  [[nodiscard]] Memory& memory() { return memory_; }
  /// Null until start_cache(), so that a run without caches does not pay for their timers.
  [[nodiscard]] CacheAgent* cache() { return cache_.get(); }
  /// `checker` must outlive it.
  void start_cache(coherence::Checker& checker);
  /// For outside managers. Null unless it has an `eid`.
  [[nodiscard]] mgmt::Endpoint* endpoint() { return management_ ? management_->outside_endpoint() : nullptr; }
  /// All its command interfaces.
  [[nodiscard]] std::vector<mgmt::Cci*> interfaces();
  [[nodiscard]] sim::Report report() const;
  [[nodiscard]] std::vector<std::string> waiting_for() const;

 private:
  void on_message(std::size_t port, const wire::Message& message) override;
  void on_tlp(std::size_t /*port*/, const wire::Tlp& tlp) override {
    if (!cache_ || !cache_->handle_tlp(tlp)) io_.handle_tlp(tlp);
  }
  void on_room(std::size_t port) override;
  void on_viral(std::size_t /*port*/, std::uint16_t ld_ids) override { io_.handle_viral(ld_ids); }
  void on_link_up(std::size_t port) override;
  void on_link_down(std::size_t port) override;

  sim::Scheduler& scheduler_;
  Config config_;
  link::Port port_;
  IoAgent io_;
  Memory memory_;
  std::unique_ptr<MgmtAgent> management_;  // Null without memory.
  std::unique_ptr<CacheAgent> cache_;
};

}  // namespace flitlab::device
