#include "formats/views/observations.h"

#include <algorithm>

#include "fabric/ladder_sources.h"
#include "fabric/system.h"

namespace flitlab::formats::views {
namespace {

/// Training takes some hundreds. The fewer the links, the more of each is kept.
std::size_t room_for_each(const Selection& selection) {
  const auto chosen = static_cast<std::size_t>(std::ranges::count(selection.links, true));
  return std::clamp<std::size_t>(50'000 / std::max<std::size_t>(chosen, 1), 600, 10'000);
}

}  // namespace

template <typename Event>
void Observations::relay(events::Topic<Event>& from, const events::Topic<Event>& to) {
  from.subscribe([this, &to](const Event& event) {
    const std::size_t index = raw(event.port) / 2;
    if (!selection_.links[index] || !selection_.covers(event.at)) return;
    Link& link = links_[index];
    if (++link.ladder_events <= room_) {
      to.emit([&] { return event; });
    } else {
      link.ladder_cut = std::min(link.ladder_cut, event.at);
    }
  });
}

Observations::Observations(fabric::System& system, const Selection& selection)
    : selection_{selection},
      room_{room_for_each(selection)},
      links_(system.links.size()),
      ladders_{system.description},
      stays_{system.events, selection, [this](const Stay& stay) { keep(stay); }},
      history_{system, selection.from, selection.until},
      splits_(system.stats.size()),
      journeys_{system, [this](const fabric::load::Journey& journey) {
                  splits_[journey.source][journey.write ? 1 : 0].add(journey);
                }} {
  events::Stream& all = system.events;
  relay(all.phy.transitions, chosen_.phy.transitions);
  relay(all.phy.signals, chosen_.phy.signals);
  relay(all.phy.rewritten, chosen_.phy.rewritten);
  relay(all.phy.faults, chosen_.phy.faults);
  relay(all.arbmux.steps, chosen_.arbmux.steps);
  relay(all.arbmux.almps, chosen_.arbmux.almps);
  relay(all.arbmux.remarks, chosen_.arbmux.remarks);
  relay(all.violations, chosen_.violations);
  record_training(chosen_, ladders_);
  record_arbmux(chosen_, ladders_);
  record_faults_and_violations(chosen_, ladders_);
}

/// Those that are under way at the cut are still kept, so that every track is whole until then.
void Observations::keep(const Stay& stay) {
  Link& link = links_[raw(stay.port) / 2];
  if (link.stays.size() == room_) link.stays_cut = std::min(link.stays_cut, stay.until);
  if (stay.from >= link.stays_cut) return;
  link.stays.push_back(stay);
  link.stays.back().until = std::min(stay.until, link.stays_cut);
}

}  // namespace flitlab::formats::views
