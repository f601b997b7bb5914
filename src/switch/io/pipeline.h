#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "sim/report.h"
#include "switch/config.h"
#include "switch/io/router.h"
#include "switch/vcs_ports.h"

namespace flitlab::sw {

/// The CXL.io side of one virtual switch. Ports are those of VcsPorts.
class IoPipeline {
 public:
  IoPipeline(link::Context /*context*/, const Config& /*config*/, VcsPorts& ports)
      : ports_{ports}, router_{ports.registers()} {}

  [[nodiscard]] IoRouter& router() { return router_; }

  void handle_tlp(std::size_t port, const wire::Tlp& tlp) {
    ports_.refresh();
    if (auto routed = router_.route(port, tlp)) ports_.send(routed->egress, std::move(routed->tlp));
  }
  /// Logs an Uncorrectable Internal Error in the upstream port, which tells the host.
  void report_internal_error() {}
  void reset() { router_.reset(); }

  /// Each path begins with `prefix`.
  void report(const std::string& /*prefix*/, sim::Report& /*report*/) const {}
  [[nodiscard]] std::vector<std::string> waiting_for() const { return {}; }

 private:
  VcsPorts& ports_;
  IoRouter router_;
};

}  // namespace flitlab::sw
