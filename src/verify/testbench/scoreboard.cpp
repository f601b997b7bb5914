#include "verify/testbench/scoreboard.h"

#include <fmt/core.h>

#include <algorithm>

#include "wire/seal256.h"

namespace flitlab::testbench {
namespace {

constexpr bool is_upstream(PortId port) { return raw(port) % 2 == 1; }

}  // namespace

Scoreboard::Scoreboard(link::Context context, PortId port, Duration latency)
    : events_{context.events},
      port_{port},
      latency_{latency},
      shadows_{Shadow{wire::VlsmId::kIo, is_upstream(port), latency},
               Shadow{wire::VlsmId::kCacheMem, is_upstream(port), latency}},
      timer_{context.scheduler, this, sim::calls<&Scoreboard::look>} {}

void Scoreboard::handle(const external::Item& item, external::End::Flow flow) {
  if (breached_) return;
  const Instant now = timer_.now();
  if (const auto* flit = std::get_if<external::PhyFlit>(&item)) {
    if (flit->protocol == wire::Protocol::kAlmp) handle_almp(*flit, flow);
  } else if (const auto* link = std::get_if<external::PhyState>(&item)) {
    for (const wire::VlsmId layer : arbmux::kLayers) stir(layer).handle_link(*link, now);
  } else if (const auto* request = std::get_if<external::LayerRequest>(&item)) {
    if (request->state == wire::VlsmState::kActive || is_pm(request->state))
      stir(request->layer).handle_request(request->state, now);
  } else if (const auto* shown = std::get_if<external::VlsmReport>(&item)) {
    report(stir(shown->layer).handle_state(shown->state, now));
  }
}

/// One that is damaged or reserved moves no vLSM, and is the checker's to judge.
void Scoreboard::handle_almp(const external::Flit& flit, external::End::Flow flow) {
  const auto word = std::visit(
      [](const auto& bytes) { return std::optional<std::uint32_t>{wire::almp_word(bytes)}; }, flit.bytes);
  const auto almp = word ? wire::decode_almp(*word) : std::nullopt;
  if (!almp || (almp->state == wire::VlsmState::kActivePmnak && !flit.is_256b())) return;
  if (flow == external::End::Flow::kToCaller) {
    stir(almp->vlsm).handle_received(*almp, timer_.now());
  } else {
    report(stir(almp->vlsm).handle_sent(*almp, timer_.now()));
  }
}

Shadow& Scoreboard::stir(wire::VlsmId layer) {
  // An output at the very end of the latency is still in time.
  quiet_at_[raw(layer) - 1U] = timer_.now() + latency_ + Duration{1};
  timer_.set(std::ranges::min(quiet_at_));
  return shadows_[raw(layer) - 1U];
}

void Scoreboard::look() {
  for (std::size_t i = 0; i < shadows_.size() && !breached_; ++i) {
    if (quiet_at_[i] > timer_.now()) continue;
    quiet_at_[i] = kNever;
    report(shadows_[i].handle_quiet());
  }
  if (!breached_) timer_.set(std::ranges::min(quiet_at_));
}

void Scoreboard::report(const std::optional<Shadow::Breach>& breach) {
  if (!breach) return;
  breached_ = true;
  events_.violations.emit([&] {
    return events::Violation{timer_.now(), PortId{raw(port_) ^ 1U}, breach->rule,
                             fmt::format("the scoreboard faults the {} Port: {}",
                                         is_upstream(port_) ? "Upstream" : "Downstream", breach->detail)};
  });
}

}  // namespace flitlab::testbench
