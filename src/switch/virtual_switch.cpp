#include "switch/virtual_switch.h"

#include <fmt/core.h>

#include <algorithm>
#include <iterator>
#include <utility>

namespace flitlab::sw {

VirtualSwitch::VirtualSwitch(link::Context context, const Config& config, const VcsSpec& spec, Shared shared)
    : host_{spec.host},
      ports_{spec, shared.ports, shared.mlds},
      io_{config.io, ports_, shared.io},
      cache_{context, config, ports_, io_.router(), shared.cache},
      mem_{context.scheduler, config.mem, spec.tenant, ports_, io_.router(), shared.mem, [this] {
             on_internal_error();
           }} {
  // A request and its answer each cross the pipeline, which is never slower than the upstream link.
  io_.router().bridge(kUpstream).attach([this, latency = 2 * config.mem.latency] {
    const std::uint32_t link = ports_.upstream().read(regs::PortRegister::kLinkCapabilities);
    return regs::cdat::of_switch({latency, regs::cdat::link_bandwidth(link)});
  });
}

void VirtualSwitch::on_internal_error() {
  io_.report_internal_error();
  if (io_.router().bridge(kUpstream).viral_enabled()) handle_viral(std::nullopt);
}

/// It leaves at once, and so ahead of the messages that follow it through a pipeline (§12.4.1).
void VirtualSwitch::handle_viral(std::optional<std::size_t> port) {
  if (std::exchange(viral_, true)) return;
  for (std::size_t other = 0; other < ports_.size(); ++other) {
    io_.router().bridge(other).enter_viral();
    if (other != port) ports_.send_viral(other);
  }
}

/// The loss of the upstream link resets the virtual switch, and all that is bound to it (§7.5.1).
void VirtualSwitch::handle_link_down(std::size_t port) {
  cache_.handle_link_down(port);
  if (port != kUpstream) {
    io_.follow_slot(port);
    io_.abandon(port);
    mem_.abandon(port);
    return;
  }
  viral_ = false;
  io_.reset();
  mem_.reset();
  for (std::size_t vppb = 1; vppb < ports_.size(); ++vppb) ports_.reset(vppb);
}

void VirtualSwitch::report(sim::Report& report) const {
  if (host_.empty()) return;
  const std::string prefix = fmt::format("hosts.{}.", host_);
  const std::size_t earlier = report.problems.size();
  report.count(prefix + "viral", viral_ ? 1 : 0);
  io_.report(prefix + "io.", report);
  cache_.report(prefix + "cache.", report);
  mem_.report(prefix + "mem.", report);
  for (std::string& problem : std::span{report.problems}.subspan(earlier))
    problem = fmt::format("for {}, {}", host_, problem);
}

std::vector<std::string> VirtualSwitch::waiting_for() const {
  std::vector<std::string> waits = cache_.waiting_for();
  std::ranges::move(mem_.waiting_for(), std::back_inserter(waits));
  return waits;
}

}  // namespace flitlab::sw
