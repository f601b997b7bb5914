#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "link/port.h"
#include "sim/report.h"
#include "switch/config.h"
#include "switch/crossbar.h"
#include "switch/io/router.h"
#include "switch/vcs_ports.h"

namespace flitlab::sw {

/// The CXL.cache side of one virtual switch. Ports are those of VcsPorts.
class CachePipeline {
 public:
  /// The time through the crossbar that all virtual switches share for CXL.cache.
  static Duration latency(const Config& config) { return config.mem.latency; }

  CachePipeline(link::Context /*context*/, const Config& /*config*/, VcsPorts& ports, IoRouter& /*router*/,
                Crossbar& /*crossbar*/)
      : ports_{ports} {}

  void handle_message(std::size_t port, const wire::Message& message) { ports_[port].port->refuse(message); }
  /// Sees each TLP ahead of the CXL.io pipeline, and may change it. True if it has taken the TLP.
  bool handle_tlp(std::size_t /*port*/, wire::Tlp& /*tlp*/) { return false; }
  void handle_room(std::size_t /*port*/) {}
  /// That of kUpstream resets the virtual switch.
  void handle_link_down(std::size_t /*port*/) {}

  /// Each path begins with `prefix`.
  void report(const std::string& /*prefix*/, sim::Report& /*report*/) const {}
  [[nodiscard]] std::vector<std::string> waiting_for() const { return {}; }

 private:
  VcsPorts& ports_;
};

}  // namespace flitlab::sw
