#include "link/power/meter.h"

#include <algorithm>
#include <utility>

#include "base/ids.h"

namespace flitlab::power {

using enum WireState;

void Meter::restart(Instant now) {
  usage_ = {.state = usage_.state};
  since_ = now;
}

void Meter::handle_ltssm(events::LtssmState state, Instant now) {
  using State = events::LtssmState;
  catch_up(now);
  const WireState before = usage_.state;
  if (state == State::kL1Idle) {
    usage_.state = kL1;
  } else if (state == State::kL2Idle || state == State::kL2TransmitWake) {
    usage_.state = kL2;
  } else if (state == State::kDetectQuiet || state >= State::kDisabled) {
    usage_.state = kDown;
  } else if (before != kDown) {
    usage_.state = kRecovery;
  }
  if ((before == kL1 || before == kL2) && usage_.state != before) ++usage_.wakes;
}

void Meter::handle_width(unsigned active, unsigned lanes, Instant now) {
  catch_up(now);
  if (lanes_ == 0) restart(now);  // The link is up for the first time.
  active_ = active;
  lanes_ = lanes;
  usage_.state = active == lanes ? kL0 : kL0p;
}

void Meter::handle_vlsm(wire::VlsmId layer, bool asleep, Instant now) {
  catch_up(now);
  const std::size_t index = raw(layer) - 1U;
  if (std::exchange(asleep_[index], asleep) && !asleep) ++usage_.vlsms[index].wakes;
}

void Meter::add_wait(Duration wait) {
  ++usage_.waits;
  usage_.total_wait += wait;
  usage_.longest_wait = std::max(usage_.longest_wait, wait);
}

Usage Meter::read(Instant now) const {
  Meter later = *this;
  later.catch_up(now);
  return later.usage_;
}

void Meter::catch_up(Instant now) {
  const Duration span = now - std::exchange(since_, now);
  usage_.residency[raw(usage_.state)] += span;
  usage_.joules += watts() * std::chrono::duration<double>{span}.count();
  for (std::size_t i = 0; i < asleep_.size(); ++i) {
    if (asleep_[i]) usage_.vlsms[i].asleep += span;
  }
}

double Meter::watts() const {
  switch (usage_.state) {
    case kL0:
    case kRecovery: return lanes_ * config_.l0_watts;
    case kL0p: return active_ * config_.l0_watts + (lanes_ - active_) * config_.l1_watts;
    case kL1: return lanes_ * config_.l1_watts;
    case kL2:
    case kDown: break;
  }
  return lanes_ * config_.l2_watts;
}

}  // namespace flitlab::power
