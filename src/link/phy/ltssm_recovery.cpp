// Recovery: PCIe 6.2 §4.2.7.4. Configuration.Idle is here too, being Recovery.Idle's twin.

#include <algorithm>

#include "link/phy/ltssm.h"

namespace flitlab::phy {
namespace {

using namespace std::chrono_literals;
using Unit = wire::Framing::Unit;

/// Ours: a link that passes through Recovery.RcvrLock this often without progress will never work.
constexpr unsigned kMaxRecoveries = 300;

constexpr Rate slower(Rate rate) { return rate == Rate::k2_5 ? rate : static_cast<Rate>(raw(rate) - 1); }
constexpr std::uint8_t bit(Rate rate) { return static_cast<std::uint8_t>(1U << raw(rate)); }

/// §4.2.7.4.2. A phase ends when the partner's EC says so, but for the one in which this port is tuning.
struct Phase {
  Duration timeout;
  std::optional<std::uint8_t> awaited;
  std::string_view cause;
};
constexpr std::array<Phase, 4> kDownstreamPhases{{{},
                                                  {24ms, 1, "2 consecutive TS1 with EC=01"},
                                                  {32ms, 3, "2 consecutive TS1 with EC=11"},
                                                  {24ms, {}, "the partner's transmitter is tuned"}}};
constexpr std::array<Phase, 4> kUpstreamPhases{{{12ms, 1, "2 consecutive TS1 with EC=01"},
                                                {12ms, 2, "2 consecutive TS1 with EC=10"},
                                                {24ms, {}, "the partner's transmitter is tuned"},
                                                {32ms, 0, "2 consecutive TS1 with EC=00"}}};

/// What ends an Idle substate: §4.2.7.3.6, and CXL 3.1 §6.5 for NULL flits.
struct IdleRule {
  unsigned received;
  unsigned sent;
  std::string_view cause;
};
constexpr IdleRule idle_rule(Unit unit, Rate rate) {
  if (unit == Unit::kSymbols) return {8, 16, "8 idle symbols received, 16 sent after the first"};
  if (unit == Unit::kFlit68) return {4, 8, "4 NULL flits received, 8 sent after the first"};
  if (rate == Rate::k64) return {2, 8, "2 IDLE flits received, 8 sent after the first"};
  return {2, 4, "2 IDLE flits received, 4 sent after the first"};
}

}  // namespace

Rate Ltssm::common_rate() const { return std::min(top_rate(), link_.partner_rate); }

bool Ltssm::needs_equalization(Rate rate) const {
  return rate >= Rate::k8 && link_.equalization != Equalization::kNone &&
         (status_.equalized & bit(rate)) == 0;
}

/// §4.2.4: each rate is equalized in turn on the way up, from 8 GT/s or, with bypass, from 32.
Rate Ltssm::next_step() const {
  const Rate goal = common_rate();
  const Rate first = link_.equalization == Equalization::kBypass ? Rate::k32 : Rate::k8;
  for (Rate rate = first; rate < goal; rate = static_cast<Rate>(raw(rate) + 1)) {
    if (rate > link_.rate && needs_equalization(rate)) return rate;
  }
  return goal;
}

void Ltssm::enter_recovery(std::string_view cause, Duration timeout) {
  if (++recoveries_ > kMaxRecoveries) {
    fail(Failure::kEndlessRecovery, "300 passes through Recovery without progress");
    return;
  }
  if (!directed(Directive::kHotReset) && !directed(Directive::kRetrain)) link_.directive.reset();
  link_.entry_rate = link_.rate;
  link_.changed_speed_recovery = false;
  time_out(State::kRcvrLock, cause, timeout);
}

void Ltssm::rcvr_lock() {
  if (link_.equalize_next) {
    link_.equalize_next = false;
    enter(downstream() ? State::kEqualization1 : State::kEqualization0, "this rate has not been equalized");
    return;
  }
  // 1b/1b sets carry no numbers here, and any valid one is taken to match.
  const auto ours = [this](const TrainingSet& set, unsigned lane) {
    return link_.rate == Rate::k64 ? set.lane != wire::kPad : numbers_match(set, lane);
  };
  const Watch& changing =
      watch(0, 8, [&](const TrainingSet& set, unsigned lane) { return ours(set, lane) && set.speed_change; });
  if (changing.lanes != 0 && !link_.directed_speed_change) {
    link_.directed_speed_change = true;
    stay_.watches[1] = {};
  }
  const Watch& locked = watch(1, 8, [&](const TrainingSet& set, unsigned lane) {
    return ours(set, lane) && set.speed_change == link_.directed_speed_change && set.phase == 0;
  });
  const Watch& numbered = watch(2, 1, ours);
  if (on_all_lanes(locked)) {
    enter(State::kRcvrCfg, "8 consecutive sets with matching numbers on every lane");
  } else if (lasted(24ms)) {
    rcvr_lock_timed_out(changing, numbered);
  }
}

void Ltssm::rcvr_lock_timed_out(const Watch& changing, const Watch& numbered) {
  constexpr std::string_view kCause = "8 consecutive sets did not come on every lane";
  if (changing.lanes != 0) {
    time_out(State::kRcvrCfg, kCause, 24ms);
  } else if (link_.changed_speed_recovery || link_.rate > Rate::k2_5) {
    abandon_rate(kCause, 24ms);
  } else if (numbered.lanes != 0) {
    enter_configuration(kCause, 24ms);
  } else {
    fail_after(24ms, kCause);
  }
}

void Ltssm::equalization() {
  const auto number = static_cast<unsigned>(raw(state_) - raw(State::kEqualization0));
  const Phase& phase = (downstream() ? kDownstreamPhases : kUpstreamPhases)[number];
  const Duration timeout = phase.timeout * (number >= 2 && link_.rate == Rate::k64 ? 2 : 1);
  const Watch& partner =
      watch(0, 2, [&](const TrainingSet& set, unsigned) { return set.ts1() && set.phase == phase.awaited; });
  if (phase.awaited ? on_all_lanes(partner) : lasted(settings_.equalization_time)) {
    if (number == 3) status_.equalized |= bit(link_.rate);
    enter(number == 3 ? State::kRcvrLock : static_cast<State>(raw(state_) + 1), phase.cause);
  } else if (lasted(timeout)) {
    abandon_rate(phase.awaited ? "the partner did not follow on every lane" : "tuning took too long",
                 timeout);
  }
}

void Ltssm::rcvr_cfg() {
  const Watch& changing =
      watch(0, 8, [](const TrainingSet& set, unsigned) { return set.ts2() && set.speed_change; });
  const Watch& staying = watch(1, 8, [this](const TrainingSet& set, unsigned lane) {
    return set.ts2() && !set.speed_change && numbers_match(set, lane);
  });
  const Watch& renumbering = watch(2, 8, [this](const TrainingSet& set, unsigned lane) {
    return set.ts1() && !set.speed_change &&
           (link_.rate == Rate::k64 ? set.lane == wire::kPad : !numbers_match(set, lane));
  });
  const bool slow = link_.rate <= Rate::k5;
  if (link_.directed_speed_change && changing.lanes != 0 && sent(slow ? 32 : 128, changing.first)) {
    link_.next_rate = std::min(advertised_rate(), changing.set.top_rate);
    link_.equalize_next = downstream() ? training_set().equalize : changing.set.equalize;
    link_.successful_speed_negotiation = true;
    link_.directed_speed_change = false;
    enter(State::kRecoverySpeed, slow ? "8 consecutive TS2 with speed_change received, 32 sent"
                                      : "8 consecutive TS2 with speed_change received, 128 sent");
  } else if (on_all_lanes(staying) && sent(16, staying.first)) {
    link_.directed_speed_change = link_.changed_speed_recovery = false;
    link_.announced = advertised_rate();
    link_.partner_rate = staying.set.top_rate;
    enter(State::kRecoveryIdle, "8 consecutive TS2 received, 16 sent after the first");
  } else if (renumbering.lanes != 0 && sent(16, renumbering.first)) {
    enter_configuration("8 consecutive TS1 with other numbers");
  } else if (changing.first == kNever && staying.first == kNever && partner_fell_silent()) {
    abandon_rate("the partner went into electrical idle", {});
  } else if (!slow && link_.idle_to_rlock < 0xFF && lasted(48ms)) {
    link_.directed_speed_change = link_.changed_speed_recovery = false;
    time_out(State::kRecoveryIdle, "8 consecutive TS2 did not come on every lane", 48ms);
  } else {
    fail_after(48ms, "8 consecutive TS2 did not come on every lane");
  }
}

/// An EIOS, or 4 ms without a set (Table 4-39), where there is a rate to fall back to.
bool Ltssm::partner_fell_silent() {
  if (!link_.changed_speed_recovery && link_.rate == Rate::k2_5) return false;
  const Lanes silent = listener_.lanes(Sound::kSilence) & link_.lanes;
  if (silent == 0) return heard_eios();
  return reached(std::max(stay_.entered, listener_[static_cast<unsigned>(std::countr_zero(silent))].since) +
                 4ms);
}

void Ltssm::abandon_rate(std::string_view cause, Duration timeout) {
  // Only the Downstream Port asks for a change of speed, so it alone remembers what failed.
  if (link_.changed_speed_recovery && downstream()) link_.ceiling = slower(link_.rate);
  link_.next_rate = link_.changed_speed_recovery ? link_.entry_rate
                    : link_.rate == Rate::k64    ? Rate::k32
                                                 : Rate::k2_5;
  link_.successful_speed_negotiation = link_.directed_speed_change = link_.equalize_next = false;
  time_out(State::kRecoverySpeed, cause, timeout);
}

void Ltssm::recovery_speed() {
  if (stay_.mark == kNever) {
    // Table 4-39: without an EIOS, electrical idle is inferred from a lack of sets.
    const Duration window = (link_.successful_speed_negotiation ? 4680 : 16000) * bit_time(link_.rate);
    Instant last_sound = stay_.entered;
    for (unsigned lane = 0; lane < settings_.width; ++lane) {
      if (wire::has_lane(link_.lanes, lane)) last_sound = std::max(last_sound, listener_[lane].since);
    }
    const bool no_sets = (listener_.lanes(Sound::kTrainingSets) & link_.lanes) == 0;
    const bool silent = (link_.lanes & ~listener_.lanes(Sound::kSilence)) == 0;
    if (heard_eios() || silent || (no_sets && reached(last_sound + window))) stay_.mark = now_;
  }
  const Duration pause = link_.successful_speed_negotiation ? 800ns : 6us;
  if (stay_.mark == kNever || quiet_from_ == kNever || !reached(std::max(stay_.mark, quiet_from_) + pause)) {
    fail_after(48ms, "the partner did not go into electrical idle");
    return;
  }
  enter(State::kRcvrLock,
        link_.successful_speed_negotiation ? "the rate has changed" : "the rate has fallen back");
  link_.changed_speed_recovery = link_.successful_speed_negotiation;
  link_.rate = link_.next_rate;
  listener_.tune(link_.rate, now_);
}

void Ltssm::recovery_idle() {
  const Watch& told = watch(1, 2, [](const TrainingSet& set, unsigned) {
    return set.ts1() && (set.disable || set.hot_reset || set.lane == wire::kPad);
  });
  if (must_disable()) {
    enter(State::kDisabled, "Link Disable is set");
  } else if (directed(Directive::kHotReset)) {
    enter(State::kHotReset, "a higher layer asks for it");
  } else if (told.lanes == 0) {
    idle();
  } else if (told.set.disable) {
    enter(State::kDisabled, "2 consecutive TS1 with Disable Link");
  } else if (told.set.hot_reset) {
    enter(State::kHotReset, "2 consecutive TS1 with Hot Reset");
  } else {
    enter_configuration("2 consecutive TS1 with a PAD lane number");
  }
}

void Ltssm::idle() {
  const IdleRule rule = idle_rule(framing().unit, link_.rate);
  Watch& data = stay_.watches[0];
  if ((link_.lanes & ~listener_.lanes(Sound::kData)) == 0 && listener_.framing() == framing()) {
    const Duration unit = period(output_.signal);
    const Instant first = first_heard(static_cast<unsigned>(std::countr_zero(link_.lanes)), unit);
    if (data.first == kNever && reached(first)) data.first = first;
    if (reached(first + (rule.received - 1) * unit)) data.lanes = link_.lanes;
  }
  constexpr std::string_view kNoIdle = "no idle data came";
  if (on_all_lanes(data) && !stay_.by_timeout && sent(rule.sent, data.first)) {
    link_.idle_to_rlock = 0;
    enter(State::kL0, rule.cause);
  } else if (link_.idle_to_rlock < 0xFF && lasted(2ms)) {
    link_.idle_to_rlock = link_.rate >= Rate::k8 ? link_.idle_to_rlock + 1 : 0xFF;
    enter_recovery(kNoIdle, 2ms);
  } else {
    fail_after(2ms, kNoIdle);
  }
}

}  // namespace flitlab::phy
