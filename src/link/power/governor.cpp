#include "link/power/governor.h"

#include <algorithm>
#include <span>
#include <utility>

namespace flitlab::power {
namespace {

using Policy = Config::Policy;

constexpr unsigned kMaxShortSleeps = 10;
/// After so many, only new traffic makes it ask again.
constexpr unsigned kMaxRefusals = 4;
/// How often a script that waits for an idle link layer looks.
constexpr Duration kScriptPoll = std::chrono::nanoseconds{50};

}  // namespace

void Governor::handle_script(State state) {
  script_ = state == State::kActive ? std::nullopt : std::optional{state};
  script_asked_ = state == wish_;
  disturbed_ |= state != wish_;
}

/// One that still waits for an idle link layer goes on waiting.
void Governor::end_script() {
  if (std::exchange(script_asked_, false)) script_.reset();
}

void Governor::begin_burst(Instant now) {
  between_bursts_ = false;
  end_script();
  disturbed_ = true;
  refusals_ = 0;
  awake_until_ = {};
  if (burst_began_) periods_[bursts_++ % periods_.size()] = now - *burst_began_;
  burst_began_ = now;
}

/// The shortest of the latest periods, since waking early costs less than waking late.
Instant Governor::expected_burst() const {
  if (config_.policy != Policy::kPredict || bursts_ == 0) return kNever;
  return *burst_began_ + std::ranges::min(std::span{periods_}.first(std::min(bursts_, periods_.size())));
}

void Governor::decide(const arbmux::Vlsm& vlsm, bool busy, Instant now) {
  const bool disturbed = std::exchange(disturbed_, false);
  if (wish_ != State::kActive) {
    slept_ |= is_pm(vlsm.state());
    const bool overruled = vlsm.wish() == State::kActive || vlsm.state() == State::kActivePmnak;
    if (overruled && !slept_) ++refusals_;
    if (overruled && (vlsm.active() || vlsm.state() == State::kActivePmnak) && !slept_) end_script();
    if (overruled || disturbed || busy || now >= wake_at_) wake(now);
    return;
  }
  const bool was_ready = std::exchange(ready_, vlsm.may_transmit());
  if (!ready_) return;
  if (!was_ready) {
    last_busy_ = now;
    if (waking_ && slept_) exit_time_ = std::max(now - waking_since_, exit_time_ - exit_time_ / 8);
    waking_ = false;
  }
  if (!script_ && now < poll_timeout()) return;
  if (busy) {
    last_busy_ = now;
  } else {
    consider_sleep(now);
  }
}

void Governor::consider_sleep(Instant now) {
  between_bursts_ = true;
  wake_at_ = kNever;
  const Instant expected = expected_burst();
  if (!script_ && expected != kNever && now < expected + config_.idle) {
    awake_until_ = expected + config_.idle;
    const Instant wake_at = expected - exit_time_ - config_.wake_margin;
    if (wake_at <= now + config_.break_even) return;
    wake_at_ = wake_at;
  }
  wish_ = script_.value_or(State::kL1_0);
  script_asked_ = script_.has_value();
  asked_at_ = now;
  slept_ = false;
}

void Governor::wake(Instant now) {
  if (now - asked_at_ < config_.break_even) {
    short_sleeps_ = std::min(short_sleeps_ + 1, kMaxShortSleeps);
  } else if (short_sleeps_ > 0) {
    --short_sleeps_;
  }
  wish_ = State::kActive;
  ready_ = false;
  waking_ = true;
  waking_since_ = now;
}

void Governor::handle_link_down() {
  end_script();
  wish_ = State::kActive;
  disturbed_ = ready_ = waking_ = false;
}

Instant Governor::poll_timeout() const {
  if (wish_ != State::kActive) return wake_at_;
  if (!ready_) return kNever;
  if (script_) return last_busy_ + kScriptPoll;
  if (config_.policy == Policy::kOff || refusals_ >= kMaxRefusals) return kNever;
  return std::max(last_busy_ + config_.idle * (std::int64_t{1} << (short_sleeps_ + refusals_)), awake_until_);
}

}  // namespace flitlab::power
