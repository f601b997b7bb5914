#include "host/host.h"

#include <fmt/core.h>

#include <utility>

namespace flitlab::host {

Host::Host(link::Context context, std::span<const link::PortSpec> ports, std::vector<RegionRequest> regions,
           std::span<const Workload> workloads)
    : ports_{context, ports, *this},
      root_complex_{ports_.registers(), std::move(regions)},
      requester_{context.scheduler, ports_, root_complex_, workloads} {}

void Host::start_enumeration() {
  root_complex_.start();
  send_requests();
}

void Host::on_tlp(std::size_t port, const wire::Tlp& tlp) {
  ++received_;
  root_complex_.handle_tlp(port, tlp);
  send_requests();
}

void Host::send_requests() {
  while (auto request = root_complex_.poll_request()) ports_[request->port].send(std::move(request->tlp));
}

void Host::on_message(std::size_t port, const wire::Message& message) {
  ++received_;
  if (!is_mem(message.channel)) {
    ports_[port].refuse(message);
    return;
  }
  ports_[port].release(message.channel);
  requester_.handle_response(ports_[port], message);
}

std::vector<std::string> Host::waiting_for() const {
  std::vector<std::string> waits;
  if (std::string enumeration = root_complex_.waiting_for(); !enumeration.empty())
    waits.push_back(std::move(enumeration));
  if (requester_.in_flight() > 0)
    waits.push_back(fmt::format("{} requests wait for responses", requester_.in_flight()));
  return waits;
}

}  // namespace flitlab::host
