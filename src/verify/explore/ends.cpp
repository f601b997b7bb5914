#include "verify/explore/ends.h"

#include <algorithm>
#include <utility>

#include "base/random.h"
#include "base/rules/arbmux.h"

namespace flitlab::explore {
namespace {

constexpr Instant kNow{};

Ends::End end_of(const ArbMux& arbmux) {
  Ends::End end{.arbmux = arbmux, .has_almp = arbmux.has_almp(), .phy_request = arbmux.phy_request()};
  for (const wire::VlsmId layer : arbmux::kLayers) {
    if (arbmux.vlsm(layer).may_transmit()) end.transmits |= raw(layer);
    if (arbmux.vlsm(layer).may_receive()) end.receives |= raw(layer);
  }
  std::ranges::transform(kTimers, end.timers.begin(), [&](std::optional<wire::VlsmId> layer) {
    const Instant deadline = layer ? arbmux.vlsm(*layer).poll_timeout() : arbmux.l0p().poll_timeout();
    return deadline == kNever ? Ends::kStopped : deadline - kNow;
  });
  return end;
}

/// A hash of what shows from outside. Those that look alike are told apart by ==.
std::uint64_t looks(const ArbMux& arbmux) {
  std::uint64_t hash = 0;
  const auto add = [&hash](auto... values) {
    ((hash = mix(hash + static_cast<std::uint64_t>(values))), ...);
  };
  for (const wire::VlsmId layer : arbmux::kLayers) {
    const arbmux::Vlsm& vlsm = arbmux.vlsm(layer);
    add(vlsm.state(), vlsm.wish(), vlsm.synchronizing(), vlsm.has_almp(), vlsm.may_receive(),
        vlsm.poll_timeout().time_since_epoch().count());
  }
  const arbmux::L0p& l0p = arbmux.l0p();
  add(arbmux.place().upstream, arbmux.poll_timeout() == kNever, l0p.width(), l0p.busy(), l0p.has_almp(),
      l0p.poll_timeout().time_since_epoch().count());
  return hash >> 1U;
}

Check check_of(const Rule& rule) {
  if (&rule == &rules::kStatusResolution) return Check::kStatusResolution;
  return &rule == &rules::kPmTimeout ? Check::kAgreement : Check::kUnexpectedAlmp;
}

}  // namespace

EndId Ends::add(const ArbMux& arbmux) {
  std::vector<EndId>& alike = by_looks_[looks(arbmux)];
  const auto known = std::ranges::find_if(alike, [&](EndId id) { return (*this)[id].arbmux == arbmux; });
  if (known != alike.end()) return *known;
  ends_.push_back(end_of(arbmux));
  return alike.emplace_back(static_cast<EndId>(ends_.size() - 1));
}

Ends::Reaction Ends::react(EndId id, Input input) {
  const std::uint64_t key =
      std::uint64_t{raw(id)} << 16U | std::uint64_t{raw(input.kind)} << 8U | input.which;
  if (const Reaction* known = reactions_.find(key)) return *known;

  ArbMux arbmux = (*this)[id].arbmux;
  const Output output = call(arbmux, input);
  Reaction reaction{.next = add(arbmux), .recover = output.incident && output.incident->recover};
  if (output.almp)
    reaction.almp = static_cast<std::uint8_t>(std::ranges::find(almps_, *output.almp) - almps_.begin());
  if (output.order && output.order->initiator)
    reaction.width = static_cast<std::uint8_t>(output.order->width);
  if (output.incident && output.incident->rule != nullptr) reaction.broken = check_of(*output.incident->rule);
  for (const events::VlsmStep& step : output.steps) {
    if (step.kind == events::VlsmStep::Kind::kResolution) resolution_rows_.insert(step.row);
  }
  return reactions_[key] = reaction;
}

Output Ends::replay(EndId id, Input input) const {
  ArbMux arbmux = (*this)[id].arbmux;
  return call(arbmux, input);
}

Output Ends::call(ArbMux& arbmux, Input input) const {
  using enum Input::Kind;
  Output output;
  switch (input.kind) {
    case kPollAlmp: output.almp = arbmux.poll_almp(kNow); break;
    case kAlmp: output.incident = arbmux.handle_almp(almps_[input.which], kNow); break;
    case kCorruptAlmp: output.incident = arbmux.handle_almp(std::nullopt, kNow); break;
    case kStateRequest:
      output.incident =
          arbmux.handle_request(kStateRequests[input.which].layer, kStateRequests[input.which].state);
      break;
    case kWidthRequest: arbmux.handle_request(wire::VlsmId::kIo, kWidthRequests[input.which]); break;
    case kTimeout:
      arbmux.hasten(kTimers[input.which], kNow);
      output.incident = arbmux.handle_timeout(kNow);
      break;
    case kWidth: arbmux.handle_width(input.which, kNow); break;
    case kRecovery: arbmux.handle_recovery(kNow); break;
    case kL0: arbmux.handle_l0(arbmux.place().width, kNow); break;
    case kSleep: arbmux.handle_sleep(kNow); break;
  }
  output.order = arbmux.poll_width_order();
  output.steps = std::exchange(arbmux.steps(), {});
  return output;
}

}  // namespace flitlab::explore
