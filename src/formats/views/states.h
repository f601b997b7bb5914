#pragma once

#include <array>
#include <cstddef>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "base/ids.h"
#include "base/time.h"
#include "events/stream.h"
#include "formats/capture/output.h"

namespace flitlab::formats::views {

/// What a port has, one state at a time.
inline constexpr auto kTracks =
    std::to_array<std::string_view>({"LTSSM", "Lanes", "CXL.io vLSM", "CXL.cachemem vLSM"});

/// A port's stay in one state.
struct Stay {
  PortId port{};
  std::size_t track = 0;
  std::string state;
  std::string cause;
  Instant from;
  Instant until;
};

/// Turns transitions into stays, for the chosen links and cut to the chosen time.
class StayRecorder {
 public:
  /// `take` gets each stay as it ends. `selection` must outlive it.
  StayRecorder(events::Stream& events, const Selection& selection, std::function<void(const Stay&)> take);

  /// Ends those that are under way.
  void finish(Instant end);

 private:
  void enter(PortId port, std::size_t track, Instant at, std::string state, std::string cause);
  void close(Stay stay, Instant at) const;

  const Selection& selection_;
  std::function<void(const Stay&)> take_;
  std::vector<std::array<Stay, kTracks.size()>> stays_;  // By port. An empty state is not shown.
  std::vector<unsigned> lanes_;
};

}  // namespace flitlab::formats::views
