#include "link/arbmux/driver.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "base/field.h"

namespace flitlab::arbmux {
namespace {

using enum wire::VlsmState;
using wire::VlsmId;

constexpr Field kLinkDisableBit{"Link Disable", 4, 1};

/// Ours: back in L0, an Upstream Port waits this long and four round trips before it takes the wire to sleep
/// again, or a partner that woke the wire would never get its Request{Active} through.
constexpr Duration kDwell = std::chrono::microseconds{1};

Settings for_link(Settings settings, Duration round_trip) {
  settings.watchdog += round_trip;
  return settings;
}

}  // namespace

Driver::Driver(const sim::Scheduler& scheduler, events::Stream& events, PortId id, Direction way,
               const link::Config& config, Duration round_trip, phy::Phy& phy, Layers& layers)
    : scheduler_{scheduler},
      events_{events},
      phy_{phy},
      link_layers_{layers},
      id_{id},
      way_{way},
      settings_{for_link(config.arbmux, round_trip)},
      dwell_{way == Direction::kUp ? kDwell + 4 * round_trip : Duration{}},
      watchful_{config.power.policy != power::Config::Policy::kOff},
      registers_{{.policy = config.arbitration,
                  .io_weight = config.io_weight,
                  .cachemem_weight = config.cachemem_weight}},
      layers_{{{power::Governor{config.power}}, {power::Governor{config.power}}}},
      meter_{config.power} {}

// The link layers.

[[gnu::noinline]] void Driver::note_traffic(VlsmId id, bool sent) {
  Layer& layer = layer_of(id);
  layer.governor.handle_traffic(now());
  if (!sent || !arbmux_) return;
  const Vlsm& vlsm = arbmux_->vlsm(id);
  if (!vlsm.may_transmit() && layer.governor.sleeping_or_waking()) layer.waiting.push_back(now());
}

[[gnu::noinline]] bool Driver::must_wake() const {
  return arbmux_ && std::ranges::any_of(kLayers, [this](VlsmId id) {
           const power::Governor& governor = layers_[raw(id) - 1U].governor;
           return arbmux_->has(id) &&
                  (governor.disturbed() || (governor.wish() != kActive && link_layers_.busy(id)));
         });
}

void Driver::handle_fault(const fault::Fault& fault) {
  if (fault.kind == fault::Kind::kRequest) {
    requests_.push_back(fault);
  } else {
    faults_.handle_fault(fault, now());
  }
}

void Driver::ignore(const fault::Fault& fault, std::string_view why) {
  ignored_.push_back(fault::had_no_effect(fault, why));
}

std::vector<std::string> Driver::idle_faults() const {
  std::vector<std::string> sentences = ignored_;
  for (const fault::Fault& fault : faults_.unspent())
    sentences.push_back(had_no_effect(fault, "no such ALMP was sent afterwards"));
  const bool wants_width =
      std::ranges::any_of(layers_, [](const Layer& layer) { return layer.width.width != 0; });
  if (wants_width && arbmux_ && !arbmux_->place().flit256)
    sentences.emplace_back("a request for a width had no effect: L0p needs 256B flits");
  return sentences;
}

void Driver::obey(const fault::Fault& request) {
  for (const VlsmId id : kLayers) {
    if (request.layer.value_or(id) != id) continue;
    Layer& layer = layer_of(id);
    if (!request.state) {
      layer.width = {request.width, request.priority};
      if (arbmux_) ask_for_width(id);
    } else if (request.state == kActive || is_pm(*request.state)) {
      watchful_ = true;
      link_layers_.on_watchful();
      layer.governor.handle_script(*request.state);
    } else {
      arbmux_ ? ask(id, *request.state) : ignore(request, "the link was not up in CXL mode");
      return;
    }
  }
}

void Driver::ask(VlsmId id, State state) {
  if (!external_) {
    deal_with(arbmux_->handle_request(id, state));
    return;
  }
  if (state == kActive || is_pm(state)) arbmux_->mirror(id, arbmux_->vlsm(id).state(), state);
  external_->state(id, state);
}

void Driver::ask_for_width(VlsmId id) {
  external_ ? external_->width(id, layer_of(id).width) : arbmux_->handle_request(id, layer_of(id).width);
}

void Driver::govern(VlsmId id) {
  Layer& layer = layer_of(id);
  const Vlsm& vlsm = arbmux_->vlsm(id);
  for (;;) {  // A wake may be over at once.
    const State before = layer.governor.wish();
    layer.governor.decide(vlsm, link_layers_.busy(id), now());
    const State wish = layer.governor.wish();
    if (wish == before) break;
    remark([&] { return fmt::format("the {} link layer asks for {}", name(id), name(wish)); });
    ask(id, wish);
  }
  if (!vlsm.may_transmit()) return;
  for (const Instant since : layer.waiting) meter_.add_wait(now() - since);
  layer.waiting.clear();
}

// The physical layer.

void Driver::handle_ltssm(events::LtssmState state) {
  using enum events::LtssmState;
  meter_.handle_ltssm(state, now());
  if (!arbmux_) return;
  if (state == kHotReset && !external_) {
    arbmux_->handle_link_state(kLinkReset, "the LTSSM is in Hot Reset");
  } else if (state == kDisabled && !external_) {
    arbmux_->handle_link_state(kLinkDisable, "the LTSSM is in Disabled");
  } else if (state == kDetectQuiet || state == kGaveUp) {
    if (!external_) arbmux_->handle_link_state(kReset, "the LTSSM is in Detect");
    report_steps();
    arbmux_.reset();
    external_request_ = kActive;
    faults_.handle_stream_end();
    for (Layer& layer : layers_) {
      layer.governor.handle_link_down();
      layer.waiting.clear();
    }
    return;
  }
  report_steps();
}

void Driver::handle_l0(const phy::Outcome& outcome) {
  lanes_ = outcome.width;
  meter_.handle_width(lanes_, lanes_, now());
  if (outcome.mode == phy::Mode::kPcie) return;
  if (!arbmux_) {
    arbmux_.emplace(external_ ? Settings{} : settings_, Place{.upstream = way_ == Direction::kUp,
                                                              .flit256 = outcome.flit != phy::FlitFormat::k68,
                                                              .has_cachemem = outcome.cache || outcome.mem,
                                                              .width = outcome.width});
    for (const VlsmId id : kLayers) {
      if (layer_of(id).width != L0p::Wish{}) ask_for_width(id);
    }
  }
  arbmux_->handle_l0(outcome.width, now());
  asked_of_phy_ = kActive;
  asleep_ = false;
  dwell_end_ = now() + dwell_;
  advance();
}

void Driver::handle_sleep() {
  asleep_ = true;
  if (arbmux_) arbmux_->handle_sleep(now());
}

void Driver::handle_recovery() {
  asleep_ = false;
  if (!arbmux_) return;
  if (is_pm(asked_of_phy_)) asked_of_phy_ = kActive;  // Recovery ends the request.
  if (!arbmux_->place().flit256) faults_.handle_stream_end();
  if (!external_) arbmux_->handle_recovery(now());
  advance();
}

void Driver::handle_width(unsigned width) {
  meter_.handle_width(width, lanes_, now());
  if (!arbmux_) return;
  remark([&] { return fmt::format("the link runs at x{}", width); });
  arbmux_->handle_width(width, now());
  advance();
}

void Driver::direct_phy() {
  if (const auto order = arbmux_->poll_width_order(); order && order->initiator)
    phy_.request_width(order->width);
  const State wanted = phy_request();
  if (wanted == asked_of_phy_ || (is_pm(wanted) && (!phy_.in_l0() || now() < dwell_end_))) return;
  remark([&] {
    const std::string_view io = name(arbmux_->vlsm(VlsmId::kIo).state());
    const std::string_view cachemem = name(arbmux_->vlsm(VlsmId::kCacheMem).state());
    if (is_pm(wanted))
      return fmt::format("Table 5-2: {} and {} ask the LTSSM for {}", io, cachemem, name(wanted));
    return fmt::format("the ARB/MUX asks the LTSSM for {}", name(wanted));
  });
  const State before = std::exchange(asked_of_phy_, wanted);
  if (is_pm(wanted)) {
    phy_.request(wanted == kL2 ? phy::Directive::kL2 : phy::Directive::kL1);
  } else if (wanted == kActive || (wanted == kReset && before == kL2 && asleep_)) {
    phy_.request(phy::Directive::kWake);
  } else if (wanted == kLinkReset) {
    phy_.request(phy::Directive::kHotReset);
  } else if (wanted == kLinkDisable) {
    phy_.write(regs::PortRegister::kLinkControlStatus, kLinkDisableBit.of(1), kLinkDisableBit.of(1));
  } else {
    phy_.request(phy::Directive::kDetect);
  }
}

// ALMPs.

void Driver::handle_almp(std::optional<std::uint32_t> word) {
  if (!arbmux_) return;
  const std::optional<ArbMux::Incident> incident = arbmux_->handle_almp(word, now());
  if (incident && word) ++unexpected_almps_;
  deal_with(incident);
  advance();
}

std::optional<AlmpFaults::Sending> Driver::poll_almp() {
  const std::optional<AlmpFaults::Sending> sending =
      faults_.has_almp(now()) ? faults_.poll_almp() : pass_almp(arbmux_->poll_almp(now()));
  advance();
  return sending;
}

std::optional<AlmpFaults::Sending> Driver::pass_almp(std::uint32_t word) {
  events_.arbmux.almps.emit([&] { return events::AlmpSent{now(), id_, word}; });
  phy_.count_almp(word);
  return faults_.pass(word, now());
}

// An external ARB/MUX.

void Driver::give_way(Requests requests) {
  external_ = std::move(requests);
  watchful_ = true;
  link_layers_.on_watchful();
}

void Driver::handle_external_state(VlsmId id, State state) {
  if (!arbmux_) return;
  // In any other state a link layer comes to ask for Active (CXL 3.1 §5.1.1).
  const bool keeps_wish = state == kActive || state == kActivePmnak || is_pm(state);
  arbmux_->mirror(id, state, keeps_wish ? arbmux_->vlsm(id).wish() : kActive);
  meter_.handle_vlsm(id, is_pm(state), now());
  advance();
}

void Driver::handle_external_request(State state) {
  if (!arbmux_) return;
  external_request_ = state;
  advance();
}

// Time.

void Driver::handle_timeout() {
  for (const fault::Fault& request : std::exchange(requests_, {})) obey(request);
  if (!arbmux_) return;
  arbmux_->set_pm_timeout_enable(registers_.pm_timeout_enable());
  while (arbmux_->poll_timeout() <= now()) deal_with(arbmux_->handle_timeout(now()));
  advance();
}

Instant Driver::poll_timeout() const {
  if (!requests_.empty()) return now();
  if (!arbmux_) return kNever;
  Instant first = std::min(arbmux_->poll_timeout(), faults_.poll_timeout(now()));
  if (!watchful_) return first;
  if (must_wake()) return now();
  if (now() < dwell_end_ && is_pm(phy_request())) first = std::min(first, dwell_end_);
  for (const Layer& layer : layers_) first = std::min(first, layer.governor.poll_timeout());
  return first;
}

void Driver::advance() {
  report_steps();
  for (const VlsmId id : kLayers) {
    if (watchful_ && arbmux_->has(id)) govern(id);
  }
  report_steps();
  registers_.log(arbmux_->poll_errors());
  direct_phy();
}

// Telling what happened.

void Driver::deal_with(const std::optional<ArbMux::Incident>& incident) {
  if (!incident) return;
  remark([&] { return incident->cause; });
  if (incident->rule != nullptr) {
    events_.violations.emit([&] { return events::Violation{now(), id_, incident->rule, incident->cause}; });
  }
  if (incident->recover) phy_.request_recovery(incident->cause);
}

void Driver::report_steps() {
  for (const events::VlsmStep& step : arbmux_->steps()) {
    if (step.kind == events::VlsmStep::Kind::kTransition)
      meter_.handle_vlsm(step.vlsm, is_pm(step.to), now());
    events_.arbmux.steps.emit([&] { return events::VlsmStepped{now(), id_, step}; });
  }
  arbmux_->steps().clear();
}

}  // namespace flitlab::arbmux
