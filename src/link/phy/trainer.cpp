#include "link/phy/trainer.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "base/rules/phy.h"

namespace flitlab::phy {
namespace {

constexpr std::size_t kSetbacksKept = 256;
/// A stay in L0 that carries this many flits shows that the link works.
constexpr std::uint64_t kFlitsOfProgress = 256;

bool is_idle(State state) { return state == State::kConfigurationIdle || state == State::kRecoveryIdle; }
bool is_asleep(State state) { return state >= State::kL1Entry && state <= State::kL2TransmitWake; }

}  // namespace

Trainer::Trainer(sim::Scheduler& scheduler, events::Stream& events, PortId id, const Registers& registers,
                 FlitSender& sender, FlitReceiver& receiver, Client& client)
    : events_{events},
      id_{id},
      registers_{registers},
      ltssm_{registers.settings(), scheduler.now()},
      sender_{sender},
      receiver_{receiver},
      client_{client},
      timer_{scheduler, this, sim::calls<&Trainer::run>} {}

void Trainer::start(Transmit transmit, const ChannelConfig& board) {
  ensure(!transmit_, "a port is on one channel");
  transmit_ = std::move(transmit);
  registers_.describe_board(board.common_clock, static_cast<unsigned>(board.retimers.size()));
  ltssm_ = {registers_.settings(), timer_.now()};
  run_soon();
}

void Trainer::vacate() {
  transmit_ = nullptr;
  timer_.cancel();
}

void Trainer::handle_signal(const wire::Signal& signal) {
  if (vacant()) return;
  if (timer_.deadline() == timer_.now()) run();
  ltssm_.handle_signal(signal, timer_.now());
  run();
}

void Trainer::handle_receivers(wire::Lanes lanes) {
  ltssm_.handle_receivers(lanes);
  run_soon();
}

void Trainer::handle_power(bool on) {
  ltssm_.handle_power(on, timer_.now());
  run_soon();
}

void Trainer::handle_empty_slot() {
  registers_.finish_boot();
  ltssm_.handle_settings(registers_.settings());
}

void Trainer::request_recovery(std::string_view cause) {
  if (!in_l0()) return;
  recovery_cause_ = cause;
  sender_.close();
  receiver_.close();
  if (flit_mode_) flit_mode_->close();
  ltssm_.handle_directive(Directive::kRecover);
  run_soon();
}

void Trainer::request(Directive directive) {
  if (directive == Directive::kRecover) {
    request_recovery("a higher layer asks for it");
    return;
  }
  retraining_ |= directive == Directive::kRetrain;
  ltssm_.handle_directive(directive);
  run_soon();
}

void Trainer::write(regs::PortRegister which, std::uint32_t value, std::uint32_t mask) {
  const bool retrain = registers_.write(which, value, mask);
  ltssm_.handle_settings(registers_.settings());
  if (retrain) request(Directive::kRetrain);
  run_soon();
}

void Trainer::handle_bad_protocol_id(wire::ProtocolIdVerdict::Action action) {
  using Action = wire::ProtocolIdVerdict::Action;
  if (action == Action::kAcceptCorrectable) {
    registers_.log(Registers::Error::kCorrectableId);
  } else if (action == Action::kDropUnexpected) {
    registers_.log(Registers::Error::kUnexpectedId);
    request_recovery("a protocol ID that negotiation did not enable");
  } else {
    registers_.log(Registers::Error::kUncorrectableId);
    request_recovery("an uncorrectable protocol ID");
  }
}

bool Trainer::settled() const {
  const State state = ltssm_.state();
  const bool resting = in_l0() || state == State::kGaveUp || state == State::kL1Idle ||
                       state == State::kL2Idle || state == State::kDisabled || !ltssm_.powered();
  return resting && !timer_.armed();
}

void Trainer::run_soon() {
  if (transmit_) timer_.set(timer_.now());
}

void Trainer::run() {
  if (in_l0() &&
      (outcome_->flit == FlitFormat::k68 ? receiver_.received() : flit_mode_->accepted()) >= kFlitsOfProgress)
    ltssm_.handle_progress();
  for (;;) {
    timer_.cancel();
    const std::optional<Transition> transition = ltssm_.poll_transition(timer_.now());
    if (transition) record(*transition);
    if (const auto output = ltssm_.poll_transmit()) {
      events_.phy.signals.emit(
          [&] { return events::SignalSent{output->since, id_, period(output->signal), output->signal}; });
      transmit_(*output);
    }
    tell_client();
    if (!transition) break;
  }
  timer_.set_no_later_than(ltssm_.poll_timeout());
}

void Trainer::record(const Transition& transition) {
  const bool timed_out = transition.timeout != Duration{};
  const std::string_view reason = transition.cause.empty() && !timed_out ? recovery_cause_ : transition.cause;
  events_.phy.transitions.emit([&] {
    std::string cause{reason};
    if (timed_out) {
      cause = fmt::format("{} timeout{}{}", to_string(transition.timeout), cause.empty() ? "" : ": ", cause);
    }
    return events::LtssmTransition{timer_.now(),          id_,  transition.from, transition.to,
                                   ltssm_.outcome().rate, cause};
  });
  remember(transition, reason);
  // Having had the partner's TS2, this port has had all of the old data stream and none of the new.
  if (is_idle(transition.to)) receiver_.discard();
  if (is_idle(transition.to) && flit_mode_) flit_mode_->discard();
  check_partner(transition);
  client_.on_state(transition.to);
  if (transition.to == State::kGaveUp) apply_host_policy();
}

/// Keeps what explain() will need.
void Trainer::remember(const Transition& transition, std::string_view cause) {
  const Instant now = timer_.now();
  const bool begins_attempt = transition.from == State::kDetectQuiet;
  if (transition.failure != Failure::kNone || (transition.timeout != Duration{} && !begins_attempt)) {
    if (setbacks_.size() == kSetbacksKept) setbacks_.erase(setbacks_.begin());
    setbacks_.push_back({attempt_began_, now, transition, last_recovery_});
  }
  if (begins_attempt || in_l0() || is_asleep(transition.from)) attempt_began_ = now;
  if (transition.to == State::kLinkwidthStart) configuration_began_ = now;
  if (transition.to == State::kRcvrLock && (transition.from >= State::kL0 || is_idle(transition.from)))
    last_recovery_ = cause;
}

void Trainer::check_partner(const Transition& transition) {
  const Ltssm::Status& status = ltssm_.status();
  if (transition.failure == Failure::kEchoMismatch) {
    registers_.log(Registers::Error::kPhase2Mismatch);
    violation(rules::kEchoMismatch,
              fmt::format("sent {}, received {}", wire::flex::describe(status.modified_sent->flex),
                          wire::flex::describe(status.modified_received->flex)));
  } else if (transition.failure == Failure::kRetimerMismatch) {
    registers_.log(Registers::Error::kRetimerMismatch);
    violation(rules::kRetimerMismatch, fmt::format("Configuration.Complete shows {}", status.retimers));
  } else if (const std::uint32_t bits = ltssm_.negotiation().not_offered();
             bits != 0 && transition.to == State::kConfigurationComplete && !ltssm_.link_up()) {
    violation(rules::kEnableNotOffered, fmt::format("{} was enabled", wire::flex::describe(bits)));
  }
}

void Trainer::apply_host_policy() {
  const bool cxl_failed = std::ranges::any_of(setbacks_, [this](const Setback& setback) {
    const Failure failure = setback.transition.failure;
    return setback.at >= last_up_ &&
           (failure == Failure::kTooSlowForCxl || failure == Failure::kEchoMismatch);
  });
  if (!cxl_failed || !is_downstream(registers_.role()) || !registers_.offer().pcie_fallback ||
      !ltssm_.settings().negotiate) {
    return;
  }
  fell_back_ = timer_.now();
  registers_.disable_negotiation();
  ltssm_.handle_settings(registers_.settings());
  ltssm_.handle_directive(Directive::kRetrain);
}

void Trainer::tell_client() {
  const State state = ltssm_.state();
  if (told_ == Told::kL0) {
    if (state == State::kL0) return;
    sender_.close();
    receiver_.drain();
    if (flit_mode_) flit_mode_->drain();
  }
  if (ltssm_.at_full_speed()) {
    open();
  } else if (told_ == Told::kDown) {
    return;
  } else if (!ltssm_.link_up()) {
    told_ = Told::kDown;
    outcome_.reset();
    client_.on_link_down();
  } else if (is_asleep(state)) {
    if (std::exchange(told_, Told::kSleep) != Told::kSleep) client_.on_sleep();
  } else if (std::exchange(told_, Told::kRecovery) != Told::kRecovery) {
    ++recoveries_;
    client_.on_recovery();
  }
}

void Trainer::open() {
  const Outcome outcome = ltssm_.outcome();
  if (std::exchange(retraining_, false) || (outcome_ && outcome_ != outcome))
    registers_.log_bandwidth_change();
  const bool was_down = std::exchange(told_, Told::kL0) == Told::kDown;
  outcome_ = outcome;
  last_up_ = timer_.now();
  if (outcome.flit == FlitFormat::k68) {
    sender_.open({outcome.rate, ltssm_.framing(), outcome.width, ltssm_.sending_since()});
    receiver_.open(outcome);
  } else {
    flit_mode_->open(outcome, ltssm_.framing(), ltssm_.sending_since(), was_down);
  }
  client_.on_l0(outcome);
}

void Trainer::violation(const Rule& rule, std::string detail) {
  events_.violations.emit([&] { return events::Violation{timer_.now(), id_, &rule, std::move(detail)}; });
}

}  // namespace flitlab::phy
