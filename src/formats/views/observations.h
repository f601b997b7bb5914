#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "events/stream.h"
#include "fabric/ladder.h"
#include "fabric/load/history.h"
#include "fabric/load/journeys.h"
#include "fabric/load/split.h"
#include "formats/capture/output.h"
#include "formats/views/states.h"

namespace flitlab::formats::views {

/// What the report gathers while a run goes on, in memory that does not grow with the run.
class Observations {
 public:
  struct Link {
    std::vector<Stay> stays;
    Instant stays_cut = kNever;  ///< When there was no more room for them.
    std::size_t ladder_events = 0;
    Instant ladder_cut = kNever;
  };

  /// `selection` must outlive it.
  Observations(fabric::System& system, const Selection& selection);

  void finish(Instant end) { stays_.finish(end); }

  [[nodiscard]] const Link& link(std::size_t index) const { return links_[index]; }
  [[nodiscard]] std::vector<fabric::Ladder> ladders() const { return ladders_.ladders(); }
  [[nodiscard]] const fabric::load::History& history() const { return history_; }
  [[nodiscard]] const fabric::load::LatencySplit& split(std::size_t source, bool writes) const {
    return splits_[source][writes ? 1 : 0];
  }

 private:
  template <typename Event>
  void relay(events::Topic<Event>& from, const events::Topic<Event>& to);
  void keep(const Stay& stay);

  const Selection& selection_;
  std::size_t room_;  // For each link's stays, and for the events of its ladder.
  std::vector<Link> links_;
  events::Stream chosen_;  // What the ladders are to show.
  fabric::LadderRecorder ladders_;
  StayRecorder stays_;
  fabric::load::History history_;
  std::vector<std::array<fabric::load::LatencySplit, 2>> splits_;
  fabric::load::JourneyTracker journeys_;
};

}  // namespace flitlab::formats::views
