#include "formats/views/states.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "wire/rate.h"

namespace flitlab::formats::views {
namespace {

constexpr std::size_t kLtssmTrack = 0;
constexpr std::size_t kLanesTrack = 1;

}  // namespace

StayRecorder::StayRecorder(events::Stream& events, const Selection& selection,
                           std::function<void(const Stay&)> take)
    : selection_{selection},
      take_{std::move(take)},
      stays_(2 * selection.links.size()),
      lanes_(stays_.size()) {
  for (std::size_t port = 0; port < stays_.size(); ++port) {
    enter(static_cast<PortId>(port), kLtssmTrack, Instant{},
          std::string{name(events::LtssmState::kDetectQuiet)}, "power on");
  }
  events.phy.transitions.subscribe([this](const events::LtssmTransition& event) {
    enter(event.port, kLtssmTrack, event.at, std::string{name(event.to)},
          fmt::format("{}, at {} GT/s", event.cause, gigatransfers(event.rate)));
  });
  events.ports.levels.subscribe([this](const events::PortLevels& event) {
    if (std::exchange(lanes_[raw(event.port)], event.lanes) != event.lanes)
      enter(event.port, kLanesTrack, event.at, event.lanes == 0 ? "" : fmt::format("x{}", event.lanes), "");
  });
  events.arbmux.steps.subscribe([this](const events::VlsmStepped& event) {
    const events::VlsmStep& step = event.step;
    if (step.kind == events::VlsmStep::Kind::kTransition)
      enter(event.port, kLanesTrack + raw(step.vlsm), event.at, std::string{name(step.to)},
            std::string{step.cause});
  });
}

void StayRecorder::enter(PortId port, std::size_t track, Instant at, std::string state, std::string cause) {
  if (!selection_.links[raw(port) / 2]) return;
  close(std::exchange(stays_[raw(port)][track], {port, track, std::move(state), std::move(cause), at, at}),
        at);
}

void StayRecorder::close(Stay stay, Instant at) const {
  stay.from = std::max(stay.from, selection_.from);
  stay.until = std::min(at, selection_.until);
  if (!stay.state.empty() && stay.from < stay.until) take_(stay);
}

void StayRecorder::finish(Instant end) {
  for (auto& tracks : stays_) {
    for (Stay& stay : tracks) close(std::exchange(stay, {}), end);
  }
}

}  // namespace flitlab::formats::views
