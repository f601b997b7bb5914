#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "base/random.h"
#include "base/time.h"
#include "fabric/load/sampler.h"
#include "fabric/results.h"

namespace flitlab::fabric::load {

/// Measures the load for as long as there is traffic, and finds each source's limit as it ends.
///
/// It has no timer and hears no event, so it neither changes a run nor slows its flits. Its samples thin out
/// as the run grows: 256 for each factor of e.
class Meter {
 public:
  /// Once the sources have been started. The system must outlive it.
  void start(System& system);
  /// No event at or after this may fire before the next catch_up().
  [[nodiscard]] Instant due() const { return due_; }
  /// Takes the samples that are due by `next`, the time of the next event.
  void catch_up(Instant next) {
    while (due_ <= next) sample();
  }
  /// Adds the limits and each link's load.
  void gather(Results& results) const;

 private:
  void sample();

  System* system_ = nullptr;
  std::optional<Sampler> sampler_;
  std::vector<Route> routes_;         // By source.
  std::vector<std::size_t> running_;  // Sources.
  std::vector<std::optional<Results::Limit>> limits_;
  std::optional<Load> final_;  // As of the end of the last source.
  Random jitter_{0};           // Keeps the samples out of step with anything periodic.
  Instant start_;
  Instant due_ = kNever;
};

}  // namespace flitlab::fabric::load
