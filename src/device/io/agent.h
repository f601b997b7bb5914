#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "base/ring.h"
#include "device/config.h"
#include "device/io/endpoint.h"
#include "link/io/client.h"
#include "link/io/dma_engine.h"
#include "link/port.h"
#include "regs/port_view.h"
#include "sim/report.h"

namespace flitlab::device {

/// The serial number of a logical device.
constexpr std::uint64_t serial_of(std::uint64_t device, std::uint64_t ld) { return ld << 32U | device; }

/// A device's CXL.io side: a function and a DMA engine for each logical device and, in an MLD, a function for
/// the fabric manager.
class IoAgent final : private io::Client {
 public:
  /// What it hands on to the device's management. A logical device may be wire::kFmLd.
  struct Management {
    std::function<void(unsigned ld, const wire::Tlp&)> on_mctp;
    std::function<void(unsigned ld)> on_reset;
  };

  IoAgent(link::Context context, const Config& config, const link::PortSpec& spec, std::uint64_t serial,
          link::Port& port);

  void set_management(Management management) { management_ = std::move(management); }

  void handle_tlp(wire::Tlp tlp);
  void handle_room() {
    if (!engines_.empty()) advance();
  }
  void handle_viral(std::uint16_t ld_ids);
  /// Of an M2S RwD, or of H2D Data.
  void handle_poison(const wire::Message& message);
  /// An Uncorrectable Internal Error, as the Compliance DOE would inject one.
  void raise_internal_error(unsigned ld);
  /// The loss of its link is a reset (PCIe 6.2 §2.9.2).
  void handle_link_down();

  /// Null if there is no such logical device.
  [[nodiscard]] const Endpoint* endpoint(std::size_t ld) const {
    return ld < endpoints_.size() ? &endpoints_[ld] : nullptr;
  }
  /// Of a logical device, or of wire::kFmLd.
  [[nodiscard]] regs::Function& function(unsigned ld);
  /// Resets the logical device, which then has that capacity.
  void resize(unsigned ld, std::uint64_t capacity);
  /// With the logical device's prefix, on an MLD link.
  void send(unsigned ld, std::optional<wire::Tlp> tlp);
  io::DmaEngine& dma(unsigned ld);
  [[nodiscard]] io::Memory& window(unsigned ld) { return endpoints_[ld].window(); }
  void report(sim::Report& report) const;

 private:
  struct Waiting {
    wire::Tlp tlp;
    std::optional<io::Charge> buffer;
  };

  void on_alarm(std::size_t port) override;
  void on_link_error(std::size_t port, regs::aer::Cause cause) override;

  void take(wire::Tlp tlp);
  bool take_mctp(unsigned ld, const wire::Tlp& tlp);
  void serve_fabric_manager(const wire::Tlp& tlp);
  void advance();
  void send_dma();
  void send_error_messages(unsigned ld);
  void announce_reset(unsigned ld) const;

  link::Port& port_;
  IoConfig config_;
  std::optional<Management> management_;
  regs::PortView view_;
  std::vector<Endpoint> endpoints_;
  std::optional<regs::Function> fm_ld_;
  std::vector<std::unique_ptr<io::DmaEngine>> engines_;  // Empty, or null, until used.
  std::size_t turn_ = 0;
  Ring<Waiting> backlog_;
  Instant free_at_;
};

}  // namespace flitlab::device
