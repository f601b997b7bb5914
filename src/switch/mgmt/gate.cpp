#include "switch/mgmt/gate.h"

#include <algorithm>
#include <utility>

namespace flitlab::sw {

void Gate::stop(Stops stops, std::optional<std::size_t> managers_port) {
  watchful_ = true;
  managers_port_ = managers_port;
  for (Held& held : held_) held.stops = stops;
}

void Gate::open() {
  watchful_ = false;
  for (std::size_t port = 0; port < held_.size(); ++port) {
    const Held held = std::exchange(held_[port], {});
    for (const wire::Message& message : held.messages) inside_.message(port, message);
    for (const HeldTlp& tlp : held.tlps) let_in(port, tlp);
  }
}

void Gate::shut_until_down() {
  stop(Stops::kRequests);
  for (Held& held : held_) held.until_down = true;
  for (std::size_t port = 0; port < held_.size(); ++port) {
    if (ports_[port].is_down()) handle_link_down(port);
  }
}

bool Gate::hold(std::size_t port, const wire::Message& message) {
  using enum wire::Channel;
  const wire::Channel channel = message.channel;
  const bool is_request = channel == kM2sReq || channel == kM2sRwd || channel == kH2dReq;
  Held& held = held_[port];
  if (channel == kD2hReq ? held.stops == Stops::kNothing : !is_request || held.stops != Stops::kRequests)
    return false;
  held.messages.push_back(message);
  return true;
}

bool Gate::hold(std::size_t port, const wire::Tlp& tlp) {
  if (!stops_tlps(port)) return false;
  std::vector<HeldTlp>& tlps = held_[port].tlps;
  const bool is_request =
      tlp.kind() == wire::TlpKind::kMRd || (tlp.kind() == wire::TlpKind::kMWr && port != managers_port_);
  // Registers lie below 4 GiB. Software that handles hot-plug or an error must go on reaching them.
  if (is_request && tlp.address() >> 32U != 0) {
    tlps.push_back({tlp, ports_[port].keep_tlp()});
    return true;
  }
  // Nothing may pass a posted write (PCIe 6.2 §2.4.1).
  for (HeldTlp& earlier : std::exchange(tlps, {})) {
    earlier.tlp.kind() == wire::TlpKind::kMWr ? let_in(port, earlier) : tlps.push_back(std::move(earlier));
  }
  return false;
}

void Gate::let_in(std::size_t port, const HeldTlp& held) {
  inside_.tlp(port, held.tlp);
  if (held.buffer) ports_[port].release(*held.buffer);
}

void Gate::handle_link_down(std::size_t port) {
  Held& held = held_[port];
  held = {.stops = held.until_down ? Stops::kNothing : held.stops};
  watchful_ = watchful_ &&
              std::ranges::any_of(held_, [](const Held& other) { return other.stops != Stops::kNothing; });
}

}  // namespace flitlab::sw
