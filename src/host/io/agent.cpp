#include "host/io/agent.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace flitlab::host {

IoAgent::IoAgent(link::Context /*context*/, const IoConfig& config, const link::Ports& ports,
                 std::vector<RegionRequest> regions)
    : ports_{ports},
      timeout_{config.completion_timeout},
      root_complex_{ports.registers(), std::move(regions)},
      engines_(ports.size()) {
  if (config.ecrc) root_complex_.request_ecrc();
  for (std::size_t port = 0; port < ports.size(); ++port) ports[port].set_io_client(*this);
}

io::DmaEngine& IoAgent::dma(std::size_t port) {
  if (!engines_[port]) {
    engines_[port] = std::make_unique<io::DmaEngine>(root_complex_.root_port(port), kDmaId, timeout_,
                                                     [this, port] { advance(port); });
  }
  return *engines_[port];
}

void IoAgent::start_enumeration() {
  root_complex_.start();
  if (ports_.size() > 0) advance(0);
}

void IoAgent::handle_tlp(std::size_t port, const wire::Tlp& tlp) {
  if (engines_[port] != nullptr && tlp.is_completion() && tlp.requester() == kDmaId) {
    engines_[port]->handle_completion(tlp);
    root_complex_.handle_own_errors(port);
  } else {
    root_complex_.handle_tlp(port, tlp);
  }
  advance(port);
}

void IoAgent::handle_link(std::size_t port, bool up) {
  root_complex_.handle_link(port, up);
  advance(port);
}

void IoAgent::handle_poison(std::size_t port, wire::Channel channel) {
  root_complex_.root_port(port).log_poison(channel);
  root_complex_.handle_own_errors(port);
  advance(port);
}

void IoAgent::handle_idle() {
  root_complex_.handle_idle();
  advance(firmware_port_);
}

void IoAgent::on_alarm(std::size_t port) {
  const Instant now = ports_[port].now();
  if (port == firmware_port_ && firmware_deadline_ <= now) root_complex_.handle_timeout();
  if (engines_[port]) engines_[port]->handle_timeout(now);
  root_complex_.handle_own_errors(port);
  advance(port);
}

void IoAgent::on_link_error(std::size_t port, regs::aer::Cause cause) {
  root_complex_.root_port(port).log({cause});
  root_complex_.handle_own_errors(port);
  advance(port);
}

/// After anything has happened at `port`.
void IoAgent::advance(std::size_t port) {
  const std::size_t earlier = firmware_port_;
  while (auto request = root_complex_.poll_request()) {
    if (request->tlp.fc_type() == wire::FcType::kNonPosted) {
      firmware_port_ = request->port;
      firmware_deadline_ = ports_[port].now() + timeout_;
    }
    ports_[request->port].send(std::move(request->tlp));
  }
  if (!root_complex_.awaits_completion()) firmware_deadline_ = kNever;
  if (engines_[port]) send_dma(port);
  for (const std::size_t touched : {port, earlier, firmware_port_}) set_alarm(touched);
}

/// The engine gets no further ahead than the port's queue, so that completions need not wait for all its
/// writes.
void IoAgent::send_dma(std::size_t port) {
  io::DmaEngine& engine = *engines_[port];
  link::Port& link = ports_[port];
  if (link.is_down()) engine.fail_queued();
  while (const auto type = engine.next()) {
    if (!link.has_room(*type)) {
      link.await_tlp_room();
      break;
    }
    link.send(engine.pop(link.now()));
  }
}

void IoAgent::set_alarm(std::size_t port) {
  ports_[port].set_alarm(std::min(port == firmware_port_ ? firmware_deadline_ : kNever,
                                  engines_[port] ? engines_[port]->poll_timeout() : kNever));
}

std::vector<std::string> IoAgent::waiting_for() const {
  std::vector<std::string> waits = root_complex_.leases().waiting_for();
  if (std::string firmware = root_complex_.waiting_for(); !firmware.empty())
    waits.push_back(std::move(firmware));
  for (std::size_t port = 0; port < engines_.size(); ++port) {
    if (!engines_[port] || engines_[port]->reads_in_flight() == 0) continue;
    waits.push_back(fmt::format("{} reads through root port {} wait for completions",
                                engines_[port]->reads_in_flight(), ports_[port].number()));
  }
  return waits;
}

}  // namespace flitlab::host
