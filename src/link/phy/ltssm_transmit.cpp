// What each state sends, as a function of the state and its variables.

#include <algorithm>

#include "link/phy/ltssm.h"

namespace flitlab::phy {
namespace {

using wire::Signal;
using Behavior = wire::TrainingSet::Behavior;

constexpr std::uint8_t kFastTrainingSequences = 128;  // Assumed: L0s, which needs them, is not supported.

constexpr bool sends_ts2(State state) {
  return state == State::kPollingConfiguration || state == State::kConfigurationComplete ||
         state == State::kRcvrCfg;
}

}  // namespace

void Ltssm::transmit() {
  const bool falls_quiet = state_ == State::kRecoverySpeed || state_ == State::kL1Entry ||
                           state_ == State::kL2Idle || (state_ == State::kDisabled && stay_.mark != kNever);
  Signal next = signal();
  if (falls_quiet && (quiet_from_ == kNever || !reached(quiet_from_))) {
    next = {.kind = Signal::Kind::kOrderedSets, .rate = link_.rate, .lanes = link_.driven};
    next.sets.fill(electrical_idle_set(coding(link_.rate)));
  }
  if (next != output_.signal) {
    output_ = {next, end_of(output_.signal, output_.since, now_)};
    output_changed_ = true;
  }
  if (falls_quiet && quiet_from_ == kNever) {
    quiet_from_ = output_.since + (link_.rate == Rate::k5 ? 2 : 1) * period(next);
    reached(quiet_from_);
  }
}

Signal Ltssm::signal() const {
  switch (state_) {
    case State::kDetectQuiet:
    case State::kDetectActive:
    case State::kRecoverySpeed:
    case State::kL1Entry:
    case State::kL1Idle:
    case State::kL2Idle:
    case State::kGaveUp: return {};
    case State::kL2TransmitWake: return {.kind = Signal::Kind::kBeacon, .lanes = link_.driven};
    case State::kRecoveryIdle:
      // A port that is about to leave for another state starts no data stream.
      if (must_disable() || directed(Directive::kHotReset)) return output_.signal;
      [[fallthrough]];
    case State::kConfigurationIdle:
    case State::kL0:
      return {.kind = Signal::Kind::kDataStream,
              .rate = link_.rate,
              .lanes = link_.lanes,
              .framing = framing(),
              .reversed = reversed()};
    case State::kDisabled:
      if (stay_.mark != kNever) return {};
      break;
    default: break;
  }
  Signal signal{.kind = Signal::Kind::kOrderedSets, .rate = link_.rate, .lanes = link_.driven};
  TrainingSet set = training_set();
  // With 1b/1b, Recovery has other uses for these two symbols.
  const bool unnumbered = link_.rate == Rate::k64 && state_ >= State::kRcvrLock && state_ < State::kRcvrCfg;
  for (unsigned lane = 0; lane < settings_.width; ++lane) {
    if (!wire::has_lane(link_.driven, lane)) continue;
    const bool in_link = wire::has_lane(link_.lanes, lane);
    set.link = unnumbered ? 0 : in_link ? link_.number : wire::kPad;
    set.lane = unnumbered ? 0 : in_link ? link_.numbers[lane] : wire::kPad;
    signal.sets[lane] = encode(set, coding(link_.rate));
  }
  return signal;
}

wire::TrainingSet Ltssm::training_set() const {
  TrainingSet set{.kind = sends_ts2(state_) ? TrainingSet::Kind::kTs2 : TrainingSet::Kind::kTs1,
                  .n_fts = link_.flit_mode ? std::uint8_t{0} : kFastTrainingSequences,
                  .flit_mode = link_.up ? link_.flit_mode : settings_.flit_mode,
                  .top_rate = advertised_rate(),
                  .speed_change = link_.directed_speed_change,
                  .hot_reset = state_ == State::kHotReset,
                  .disable = state_ == State::kDisabled,
                  .behavior = link_.up || state_ >= State::kDisabled ? Behavior{} : behavior()};
  if (state_ >= State::kEqualization0 && state_ <= State::kEqualization3) {
    set.phase = static_cast<std::uint8_t>(raw(state_) - raw(State::kEqualization0));
  }
  set.equalize = state_ == State::kRcvrCfg && downstream() && link_.directed_speed_change &&
                 needs_equalization(set.top_rate);
  if (link_.modified_ts && state_ >= State::kLanenumWait && state_ <= State::kConfigurationComplete) {
    add_negotiation(set);
  }
  return set;
}

void Ltssm::add_negotiation(TrainingSet& set) const {
  set.modified = set.ts1() ? link_.negotiation.phase1() : link_.negotiation.phase2();
  set.equalization_bypass = settings_.equalization != Equalization::kFull;
  set.no_equalization = settings_.equalization == Equalization::kNone;
}

Behavior Ltssm::behavior() const {
  if (settings_.negotiate && (settings_.rate >= Rate::k32 || claims_32())) return Behavior::kModifiedTs;
  return static_cast<Behavior>(settings_.equalization);
}

// CXL 3.1 §6.4.1.5.
bool Ltssm::claims_32() const {
  return !link_.up && settings_.negotiate && settings_.claim_32 &&
         (settings_.rate == Rate::k8 || settings_.rate == Rate::k16);
}

Rate Ltssm::top_rate() const {
  return std::min({settings_.rate, link_.flit_mode ? Rate::k64 : Rate::k32, link_.ceiling});
}

Rate Ltssm::advertised_rate() const {
  if (claims_32()) return Rate::k32;
  if (!link_.up && state_ < State::kConfigurationComplete) return std::min(settings_.rate, Rate::k32);
  return downstream() && link_.directed_speed_change ? next_step() : top_rate();
}

}  // namespace flitlab::phy
