#pragma once

#include <chrono>
#include <cstddef>
#include <vector>

#include "base/time.h"
#include "fabric/load/route.h"

namespace flitlab::fabric::load {

/// Bandwidth and load over the time of the traffic, in equal steps. They double whenever there are too many.
class History {
 public:
  struct Step {
    std::vector<double> read_gb_per_s;  ///< By host, of completed requests.
    std::vector<double> write_gb_per_s;
    std::vector<double> busy;  ///< By PortId.
  };

  /// It keeps to the time between `from` and `until`. The system must not be stepped once this is gone.
  History(System& system, Instant from, Instant until);

  /// None is left out but a last one that is not whole.
  [[nodiscard]] std::vector<Step> steps() const;
  [[nodiscard]] Instant start() const { return start_; }
  [[nodiscard]] Duration step() const { return step_; }

 private:
  static constexpr std::size_t kMostSteps = 256;

  /// Since the run began.
  struct Totals {
    std::vector<double> read_bytes;
    std::vector<double> written_bytes;
    std::vector<Duration> busy;
  };

  void catch_up(Instant now);
  [[nodiscard]] Totals totals() const;

  const System& system_;
  Instant start_;
  Instant until_;
  Duration step_ = std::chrono::nanoseconds{50};
  Instant due_;
  std::vector<std::size_t> hosts_;  // By source.
  std::vector<Totals> totals_;      // At the start, and after each step.
};

}  // namespace flitlab::fabric::load
