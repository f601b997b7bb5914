#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "host/cache/agent.h"
#include "host/config.h"
#include "host/io/agent.h"
#include "host/requester.h"
#include "link/ports.h"
#include "sim/delay_line.h"
#include "sim/report.h"

namespace flitlab::host {

class GuestAgent;
struct AddressMap;

/// A host: root ports, and an agent for each protocol behind them.
class Host final : private link::PortOwner {
 public:
  Host(link::Context context, const Config& config, std::span<const link::PortSpec> ports,
       std::vector<RegionRequest> regions);
  Host(const Host&) = delete;
  Host(Host&&) = delete;
  Host& operator=(const Host&) = delete;
  Host& operator=(Host&&) = delete;
  ~Host() override;

  [[nodiscard]] const link::Ports& ports() const { return ports_; }
  [[nodiscard]] IoAgent& io() { return io_; }
  [[nodiscard]] Requester& requester() { return requester_; }
  [[nodiscard]] const RootComplex& root_complex() const { return io_.root_complex(); }
  /// Null until start_cache(), so that a run without caches does not pay for their timers.
  [[nodiscard]] CacheAgent* cache() { return cache_.get(); }
  /// `checker` must outlive it.
  void start_cache(coherence::Checker& checker);
  /// Before the first step: a guest takes the place of the firmware and of the traffic sources.
  GuestAgent& start_guest(const AddressMap& map);
  /// `take` sees each vendor-defined message that comes up, and the root port that it came by.
  void on_vendor_message(std::function<void(std::size_t, const wire::Tlp&)> take) {
    takers_.push_back(std::move(take));
  }
  /// While it grows, enumeration is making progress.
  [[nodiscard]] std::uint64_t tlps_received() const { return tlps_received_; }
  [[nodiscard]] sim::Report report() const;
  [[nodiscard]] std::vector<std::string> waiting_for() const;

 private:
  struct Response {
    std::size_t port = 0;
    wire::Message message;
  };

  void deliver(std::size_t port, const wire::Message& response);
  void on_responses_due();
  void on_message(std::size_t port, const wire::Message& message) override;
  void on_tlp(std::size_t port, const wire::Tlp& tlp) override;
  void on_room(std::size_t port) override { io_.handle_room(port); }
  void on_viral(std::size_t port, std::uint16_t ld_ids) override;
  void on_link_up(std::size_t port) override { io_.handle_link(port, /*up=*/true); }
  void on_link_down(std::size_t port) override { io_.handle_link(port, /*up=*/false); }

  sim::Scheduler& scheduler_;
  Duration completion_timeout_;
  Duration mem_latency_;
  CacheConfig cache_config_;
  bool spreads_viral_;  // Until it has.
  link::Ports ports_;
  IoAgent io_;
  Requester requester_;
  std::unique_ptr<sim::DelayLine<Response>> responses_;  // Null if they take no time.
  std::unique_ptr<CacheAgent> cache_;
  std::unique_ptr<GuestAgent> guest_;
  std::vector<std::function<void(std::size_t, const wire::Tlp&)>> takers_;
  std::uint64_t tlps_received_ = 0;
};

}  // namespace flitlab::host
