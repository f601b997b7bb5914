#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "base/error.h"
#include "base/time.h"
#include "sim/report.h"

namespace flitlab::traffic {

/// Recorded requests. Whoever makes one has counted them, and does the reading, since the core has no I/O.
struct Trace {
  struct Request {
    std::uint64_t line = 0;  ///< The address, over 64.
    bool write = false;
    Duration time{};  ///< Since the first request. It never falls.
  };
  /// Gives the next request. It fails only if the recording is no longer the one that was counted.
  using Reader = std::function<Expected<Request>()>;

  std::function<Reader()> open;    ///< Each reader starts at the first request.
  std::optional<Duration> length;  ///< The time of the last request. None: they are all due at once.
  std::vector<sim::Report::Figure> figures;
};

}  // namespace flitlab::traffic
