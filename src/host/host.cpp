#include "host/host.h"

#include <fmt/core.h>

#include <utility>

namespace flitlab::host {

Host::Host(link::Context context, const Config& config, std::span<const link::PortSpec> ports,
           std::vector<RegionRequest> regions)
    : ports_{context, ports, *this},
      io_{context, config.io, ports_, std::move(regions)},
      requester_{context.scheduler, ports_, io_.root_complex()} {}

void Host::on_tlp(std::size_t port, const wire::Tlp& tlp) {
  ++tlps_received_;
  io_.handle_tlp(port, tlp);
}

void Host::on_message(std::size_t port, const wire::Message& message) {
  if (!is_mem(message.channel)) {
    ports_[port].refuse(message);
    return;
  }
  ports_[port].release(message.channel);
  requester_.handle_response(ports_[port], message);
}

sim::Report Host::report() const {
  sim::Report report;
  io_.report(report);
  return report;
}

std::vector<std::string> Host::waiting_for() const {
  std::vector<std::string> waits = io_.waiting_for();
  if (requester_.in_flight() > 0)
    waits.push_back(fmt::format("{} requests wait for responses", requester_.in_flight()));
  return waits;
}

}  // namespace flitlab::host
