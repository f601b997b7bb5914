#include "switch/switch.h"

#include <utility>

#include "wire/mem.h"

namespace flitlab::sw {
namespace {

constexpr std::size_t kUpstream = 0;

}  // namespace

Switch::Switch(link::Context context, const Config& config, std::span<const link::PortSpec> ports)
    : ports_{context, ports, *this}, io_{ports_.registers()}, mem_{context.scheduler, config, ports_} {}

void Switch::on_tlp(std::size_t port, const wire::Tlp& tlp) {
  if (auto routed = io_.route(port, tlp)) ports_[routed->egress].send(std::move(routed->tlp));
}

void Switch::on_message(std::size_t port, const wire::Message& message) {
  if (!is_mem(message.channel)) {
    ports_[port].refuse(message);
  } else if (port == kUpstream) {
    route_request(message);
  } else {
    mem_.push(port, message.channel, kUpstream, message);
  }
}

/// The loss of the upstream link resets the switch, and all below it (PCIe 6.2 §2.9.2).
void Switch::on_link_down(std::size_t port) {
  mem_.handle_link_down(port);
  if (port != kUpstream) return;
  io_.reset();
  for (std::size_t below = 1; below < ports_.size(); ++below)
    ports_[below].phy().request(phy::Directive::kHotReset);
}

void Switch::route_request(const wire::Message& request) {
  if (const std::optional<std::size_t> egress = io_.decode(line_address(request))) {
    mem_.push(kUpstream, request.channel, *egress, request);
  } else if (answer_to(request) == wire::Answer::kNothing) {
    ports_[kUpstream].release(request.channel);
  } else {
    mem_.push(kUpstream, request.channel, kUpstream, unclaimed(request, io_.poison_on_decode_error()));
  }
}

}  // namespace flitlab::sw
