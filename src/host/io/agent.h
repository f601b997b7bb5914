#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <vector>

#include "host/io/config.h"
#include "host/io/root_complex.h"
#include "link/io/client.h"
#include "link/io/dma_engine.h"
#include "link/ports.h"
#include "sim/report.h"

namespace flitlab::host {

/// A host's CXL.io side: joins the root complex and its DMA engines to the links, and gives them time.
class IoAgent final : private io::Client {
 public:
  /// The Requester ID of the DMA engine in each segment. Its tags are thus its own, and not the firmware's.
  static constexpr wire::Bdf kDmaId = wire::make_bdf(0, 1, 0);

  IoAgent(link::Context context, const IoConfig& config, const link::Ports& ports,
          std::vector<RegionRequest> regions);

  [[nodiscard]] RootComplex& root_complex() { return root_complex_; }
  [[nodiscard]] const RootComplex& root_complex() const { return root_complex_; }
  /// The engine whose requests leave by that root port.
  io::DmaEngine& dma(std::size_t port);

  void start_enumeration();
  void handle_tlp(std::size_t port, const wire::Tlp& tlp);
  void handle_room(std::size_t port) {
    if (engines_[port]) advance(port);
  }
  void handle_link(std::size_t port, bool up);
  void handle_poison(std::size_t port, wire::Channel channel);
  /// A region has become idle.
  void handle_idle();

  void report(sim::Report& report) const { root_complex_.report(report); }
  [[nodiscard]] std::vector<std::string> waiting_for() const;

 private:
  void on_alarm(std::size_t port) override;
  void on_link_error(std::size_t port, regs::aer::Cause cause) override;

  void advance(std::size_t port);
  void send_dma(std::size_t port);
  void set_alarm(std::size_t port);

  const link::Ports& ports_;
  Duration timeout_;
  RootComplex root_complex_;
  std::vector<std::unique_ptr<io::DmaEngine>> engines_;  // Null until used.
  std::size_t firmware_port_ = 0;                        // Of the firmware's last non-posted request.
  Instant firmware_deadline_ = kNever;
};

}  // namespace flitlab::host
