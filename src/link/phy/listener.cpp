#include "link/phy/listener.h"

#include <utility>

namespace flitlab::phy {

using wire::Signal;

void Listener::handle_signal(const Signal& signal, Instant now) {
  const Signal old = std::exchange(signal_, signal);
  const bool same_kind = old.kind == signal.kind && old.rate == signal.rate && old.framing == signal.framing;
  for (unsigned lane = 0; lane < wire::kMaxLanes; ++lane) {
    if (same_kind && !wire::has_lane(old.lanes ^ signal.lanes, lane) && old.sets[lane] == signal.sets[lane]) {
      continue;
    }
    const Run run = decode(lane, now);
    const bool still_deaf = run.sound == runs_[lane].sound && run.sound <= Sound::kNoise;
    if (!still_deaf) runs_[lane] = run;
  }
}

void Listener::tune(wire::Rate rate, Instant now) {
  if (std::exchange(rate_, rate) == rate) return;
  for (unsigned lane = 0; lane < wire::kMaxLanes; ++lane) runs_[lane] = decode(lane, now);
}

wire::Lanes Listener::lanes(Sound sound) const {
  wire::Lanes found = 0;
  for (unsigned lane = 0; lane < wire::kMaxLanes; ++lane) {
    if (runs_[lane].sound == sound) found |= 1U << lane;
  }
  return found;
}

Listener::Run Listener::decode(unsigned lane, Instant now) const {
  if (!wire::has_lane(signal_.lanes, lane)) return {Sound::kSilence, now};
  if (signal_.kind == Signal::Kind::kBeacon) return {Sound::kBeacon, now};
  if (signal_.kind == Signal::Kind::kElectricalIdle || signal_.rate != rate_) return {Sound::kSilence, now};
  if (signal_.kind == Signal::Kind::kDataStream) return {Sound::kData, now};
  if (const auto set = decode_training_set(signal_.sets[lane], coding(rate_))) {
    return {Sound::kTrainingSets, now, *set};
  }
  return {signal_.sets[lane] == electrical_idle_set(coding(rate_)) ? Sound::kEios : Sound::kNoise, now};
}

}  // namespace flitlab::phy
