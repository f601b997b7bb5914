#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "device/config.h"
#include "device/io/endpoint.h"
#include "link/port.h"
#include "regs/port_view.h"
#include "sim/report.h"

namespace flitlab::device {

/// A device's CXL.io side: a function for each logical device and, in an MLD, one for the fabric manager.
class IoAgent {
 public:
  IoAgent(link::Context context, const Config& config, const link::PortSpec& spec, std::uint64_t serial,
          link::Port& port);

  void handle_tlp(wire::Tlp tlp);
  void handle_room() {}
  void handle_viral(std::uint16_t ld_ids);
  /// The loss of its link is a reset (PCIe 6.2 §2.9.2).
  void handle_link_down();

  /// Null if there is no such logical device.
  [[nodiscard]] const Endpoint* endpoint(std::size_t ld) const {
    return ld < endpoints_.size() ? &endpoints_[ld] : nullptr;
  }
  void report(sim::Report& /*report*/) const {}

 private:
  void serve_fabric_manager(const wire::Tlp& tlp);
  void send(unsigned ld, std::optional<wire::Tlp> tlp);

  link::Port& port_;
  regs::PortView view_;
  std::vector<Endpoint> endpoints_;
  std::optional<regs::Function> fm_ld_;
};

}  // namespace flitlab::device
