#include "link/phy/ltssm.h"

#include <algorithm>
#include <utility>

namespace flitlab::phy {

Ltssm::Ltssm(const Settings& settings, Instant now)
    : settings_{settings}, pending_{settings}, stay_{.entered = now}, output_{.since = now}, now_{now} {}

void Ltssm::handle_signal(const wire::Signal& signal, Instant now) {
  const bool was_quiet = !hears_energy();
  listener_.handle_signal(signal, now);
  using Kind = wire::Signal::Kind;
  const bool symbols = signal.kind == Kind::kOrderedSets || signal.kind == Kind::kDataStream;
  arriving_ = symbols && signal.lanes != 0 ? std::optional{signal.rate} : std::nullopt;
  if (state_ == State::kGaveUp && was_quiet && hears_energy()) stirred_ = true;
}

void Ltssm::handle_receivers(Lanes lanes) {
  lanes &= wire::first_lanes(settings_.width);
  if ((lanes & ~receivers_) != 0) {
    handle_progress();
    refused_ = 0;
    stirred_ = state_ == State::kGaveUp;
  }
  receivers_ = lanes;
}

void Ltssm::handle_power(bool on, Instant now) {
  powered_ = on;
  if (on) stay_.entered = now;
}

void Ltssm::handle_settings(const Settings& settings) { pending_ = settings; }

void Ltssm::handle_directive(Directive directive) {
  const bool asleep = state_ >= State::kL1Entry && state_ <= State::kL2TransmitWake;
  const bool sleepy = directed(Directive::kL1) || directed(Directive::kL2);
  switch (directive) {
    case Directive::kRecover:
    case Directive::kL1:
    case Directive::kL2:
      if (state_ == State::kL0 && (!link_.directive || sleepy)) link_.directive = directive;
      return;
    case Directive::kWake:
      if (sleepy) link_.directive.reset();
      if (asleep) link_.directive = directive;
      return;
    case Directive::kDetect:
      if (link_.up) link_.directive = directive;
      return;
    case Directive::kRetrain:
    case Directive::kHotReset:
      if (!downstream()) return;
      if (state_ == State::kGaveUp) {
        handle_progress();
        stirred_ = true;
      }
      if (link_.up && !directed(Directive::kHotReset)) link_.directive = directive;
      return;
  }
}

void Ltssm::handle_progress() { failures_ = recoveries_ = 0; }

std::optional<Transition> Ltssm::poll_transition(Instant now) {
  now_ = now;
  wake_ = kNever;
  if (powered_) {
    directed(Directive::kDetect) ? restart("a higher layer takes the link down") : step();
  } else if (state_ != State::kDetectQuiet) {
    restart("the part has lost power");
  }
  transmit();
  return std::exchange(transition_, std::nullopt);
}

std::optional<Ltssm::Output> Ltssm::poll_transmit() {
  return std::exchange(output_changed_, false) ? std::optional{output_} : std::nullopt;
}

Outcome Ltssm::outcome() const {
  Outcome outcome{.flit = link_.flit_mode ? FlitFormat::k256 : FlitFormat::k68,
                  .rate = link_.rate,
                  .width = wire::width(link_.lanes)};
  link_.negotiation.describe(outcome);
  return outcome;
}

wire::Framing Ltssm::framing() const {
  using Unit = wire::Framing::Unit;
  const bool cxl = link_.negotiation.cxl() && link_.rate >= Rate::k8;
  return {link_.flit_mode ? Unit::kFlit256
          : cxl           ? Unit::kFlit68
                          : Unit::kSymbols,
          outcome().sync_header_bypass};
}

bool Ltssm::reversed() const {
  return link_.lanes != 0 && link_.numbers[static_cast<unsigned>(std::countr_zero(link_.lanes))] != 0;
}

void Ltssm::step() {
  switch (state_) {
    case State::kDetectQuiet: detect_quiet(); break;
    case State::kDetectActive: detect_active(); break;
    case State::kPollingActive: polling_active(); break;
    case State::kPollingConfiguration: polling_configuration(); break;
    case State::kLinkwidthStart: linkwidth_start(); break;
    case State::kLinkwidthAccept: linkwidth_accept(); break;
    case State::kLanenumWait: lanenum_wait(); break;
    case State::kLanenumAccept: downstream() ? lanenum_accept_downstream() : lanenum_accept_upstream(); break;
    case State::kConfigurationComplete: configuration_complete(); break;
    case State::kConfigurationIdle: idle(); break;
    case State::kRcvrLock: rcvr_lock(); break;
    case State::kEqualization0:
    case State::kEqualization1:
    case State::kEqualization2:
    case State::kEqualization3: equalization(); break;
    case State::kRecoverySpeed: recovery_speed(); break;
    case State::kRcvrCfg: rcvr_cfg(); break;
    case State::kRecoveryIdle: recovery_idle(); break;
    case State::kL0: l0(); break;
    case State::kL1Entry: l1_entry(); break;
    case State::kL1Idle: l1_idle(); break;
    case State::kL2Idle:
    case State::kL2TransmitWake: l2(); break;
    case State::kDisabled: disabled(); break;
    case State::kHotReset: hot_reset(); break;
    case State::kGaveUp: gave_up(); break;
  }
}

void Ltssm::enter(State state, std::string_view cause) {
  ensure(!transition_, "one transition at a time");
  transition_ = {.from = state_, .to = state, .cause = cause, .rate = link_.rate};
  state_ = state;
  stay_ = {.entered = now_};
  quiet_from_ = kNever;
}

void Ltssm::time_out(State state, std::string_view cause, Duration timeout) {
  enter(state, cause);
  transition_->timeout = timeout;
  stay_.by_timeout = timeout != Duration{};
}

void Ltssm::fail(Failure failure, std::string_view cause, Duration timeout) {
  // The standard tries for ever. A simulation must end, but not while the partner is on its way to Detect.
  const bool partner_recovers = state_ == State::kPollingActive && hears_other_rate();
  if (!partner_recovers) ++failures_;
  const bool last = failures_ >= settings_.attempts || failure == Failure::kEndlessRecovery;
  time_out(last ? State::kGaveUp : State::kDetectQuiet, cause, timeout);
  transition_->failure = failure;
  link_ = {};
  listener_.tune(link_.rate, now_);
}

void Ltssm::fail_after(Duration timeout, std::string_view awaited) {
  if (!lasted(timeout)) return;
  const Lanes valid = listener_.lanes(Sound::kTrainingSets) | listener_.lanes(Sound::kData);
  const Failure failure = (listener_.lanes(Sound::kNoise) & link_.lanes) != 0 ? Failure::kNoise
                          : (valid & link_.lanes) != 0                        ? Failure::kNoAgreement
                                                                              : Failure::kSilence;
  fail(failure, awaited, timeout);
}

void Ltssm::restart(std::string_view cause) {
  enter(State::kDetectQuiet, cause);
  handle_progress();
  refused_ = 0;
  link_ = {};
  listener_.tune(link_.rate, now_);
}

bool Ltssm::reached(Instant at) {
  if (at > now_) wake_ = std::min(wake_, at);
  return at <= now_;
}

Instant Ltssm::first_heard(unsigned lane, Duration period) const {
  const Instant since = listener_[lane].since;
  return boundary_from(std::max(since, stay_.entered) + Duration{1}, since, period);
}

bool Ltssm::sent(unsigned count, Instant from) {
  if (from == kNever) return false;
  const Duration unit = period(output_.signal);
  return reached(boundary_from(from, output_.since, unit) + count * unit);
}

bool Ltssm::heard_eios() {
  const Lanes lanes = listener_.lanes(Sound::kEios) & link_.lanes;
  if (lanes == 0) return false;
  return reached(listener_[static_cast<unsigned>(std::countr_zero(lanes))].since + block_time(link_.rate));
}

bool Ltssm::hears_energy() const {
  const Lanes quiet =
      listener_.lanes(Sound::kSilence) | listener_.lanes(Sound::kEios) | listener_.lanes(Sound::kBeacon);
  return (wire::first_lanes(settings_.width) & ~quiet) != 0;
}

}  // namespace flitlab::phy
