#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "base/time.h"
#include "events/port.h"
#include "fabric/load/load.h"

namespace flitlab::fabric::load {

/// Looks at every queue of a system between two events, and adds up what waits there and why.
class Sampler {
 public:
  /// It measures from now on. The system must outlive it.
  explicit Sampler(System& system);

  /// What it sees stands for the time since the last sample. No event lies between now and `at`.
  void sample(Instant at);
  [[nodiscard]] Load read() const;

 private:
  struct Counts {
    Duration busy{};
    std::uint64_t replays = 0;
  };

  [[nodiscard]] Counts counts_of_port(std::size_t port) const;
  [[nodiscard]] Duration media_time(std::size_t device) const;
  [[nodiscard]] std::size_t walks_in(std::size_t sw) const;
  [[nodiscard]] bool is_blocked(std::size_t receiver, std::size_t queue) const;
  [[nodiscard]] Load::Cause cause_at(std::size_t port, std::size_t queue) const;
  void sample_port(std::size_t port);
  void sample_device(std::size_t device, Instant at);
  void add(Load::Wait& wait, std::size_t requests) const;

  System& system_;
  Instant start_;
  Instant last_;
  double weight_ = 0;  // Of the sample in hand, in nanoseconds.
  Load sums_;          // Each wait is multiplied by its weight.
  std::vector<Counts> ports_before_;
  std::vector<Duration> media_before_;
  std::vector<events::PortLevels> levels_;  // By PortId.
};

}  // namespace flitlab::fabric::load
