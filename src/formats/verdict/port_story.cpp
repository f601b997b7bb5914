#include "formats/verdict/port_story.h"

#include <algorithm>
#include <bit>

#include "check/training.h"

namespace flitlab::formats::verdict {
namespace {

bool within(std::optional<State> state, State first, State last) {
  return state && *state >= first && *state <= last;
}

State state_of_set(const wire::TrainingSet& set, Direction way, std::optional<State> before) {
  using enum State;
  const bool configuring = set.modified || within(before, kPollingConfiguration, kLanenumAccept);
  if (set.ts2()) {
    if (set.link == wire::kPad) return kPollingConfiguration;
    return configuring || before == kConfigurationComplete ? kConfigurationComplete : kRcvrCfg;
  }
  if (set.hot_reset) return kHotReset;
  if (set.disable) return kDisabled;
  if (set.link == wire::kPad) {
    // An Upstream Port waits for a link number with the TS1 of Polling.Active.
    const bool waits =
        within(before, kPollingConfiguration, kLinkwidthStart) || within(before, kRcvrLock, kRecoveryIdle);
    return way == Direction::kUp && waits ? kLinkwidthStart : kPollingActive;
  }
  if (set.lane == wire::kPad) return way == Direction::kDown ? kLinkwidthStart : kLinkwidthAccept;
  if (configuring) return kLanenumWait;
  return set.phase == 0 ? kRcvrLock : static_cast<State>(raw(kEqualization0) + set.phase);
}

bool numbers_descend(const wire::Signal& signal) {
  std::optional<unsigned> first;
  for (unsigned lane = 0; lane < wire::kMaxLanes; ++lane) {
    if (!wire::has_lane(signal.lanes, lane)) continue;
    const auto set = decode_training_set(signal.sets[lane], coding(signal.rate));
    if (!set || set->lane == wire::kPad) continue;
    if (first) return set->lane < *first;
    first = set->lane;
  }
  return false;
}

}  // namespace

std::optional<State> infer_state(const wire::Signal& signal, Direction way, std::optional<State> before) {
  using enum State;
  using Kind = wire::Signal::Kind;
  if (const auto set = check::leading_set(signal)) return state_of_set(*set, way, before);
  const bool in_data = before == kL0;
  switch (signal.kind) {
    case Kind::kDataStream: return kL0;
    case Kind::kBeacon: return kL2TransmitWake;
    case Kind::kElectricalIdle:
      return !before || before == kRecoverySpeed || before == kL1Entry || before == kDisabled ? before
                                                                                              : kDetectQuiet;
    case Kind::kOrderedSets: break;
  }
  const auto lane = static_cast<unsigned>(std::countr_zero(signal.lanes));
  if (lane >= wire::kMaxLanes || signal.sets[lane] != wire::electrical_idle_set(coding(signal.rate)))
    return before;
  return in_data ? kL1Entry : within(before, kRcvrLock, kRcvrCfg) ? kRecoverySpeed : before;
}

void Said::note_agreed(const wire::TrainingSet& set) {
  flit_mode_agreed = set.flit_mode;
  // A Downstream Port asks for one step at a time.
  if (!set.speed_change || set.top_rate > top_rate().value_or(set.top_rate))
    top_when_up = std::max(set.top_rate, top_when_up.value_or(set.top_rate));
}

void Said::note(const wire::Signal& signal, const wire::TrainingSet& set, State state, bool up) {
  const bool polling = state <= State::kPollingConfiguration;
  if (state == State::kPollingConfiguration) *this = {};
  if (set.ts2() && state <= State::kConfigurationComplete && !up)
    retimers = set.two_retimers ? 2 : unsigned{set.retimer};
  if (!polling && state <= State::kLanenumWait) lanes_configured = signal.lanes;
  if (state == State::kLanenumWait) descending = numbers_descend(signal);
  if (up || state > State::kConfigurationComplete) {
    if (!polling) note_agreed(set);
    return;
  }
  if (!flit_mode || polling) flit_mode = set.flit_mode;
  top_at_first = polling ? set.top_rate : std::max(set.top_rate, top_at_first.value_or(set.top_rate));
  if (polling) lanes_at_first = signal.lanes;
  const bool announced = set.modified || set.behavior == wire::TrainingSet::Behavior::kModifiedTs;
  if (polling || announced) announces = announced;
  if (set.modified) (set.ts1() ? offer : enables) = set.modified;
  completed = completed || state == State::kConfigurationComplete;
}

std::optional<bool> Said::offers(std::uint32_t bit) const {
  if (!offer || !offer->flex_bus() || (offer->flex & wire::flex::kIo) == 0) return std::nullopt;
  return (offer->flex & bit) != 0;
}

}  // namespace flitlab::formats::verdict
