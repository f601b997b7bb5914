#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <string>
#include <utility>

#include "sim/report.h"
#include "switch/mgmt/plant.h"

namespace flitlab::sw {

/// Management without priority: a message waits until the CXL.mem requests that its host sent before it are
/// done. Meanwhile an MRD that it replaces goes on translating, and this counts how often that is too late.
class Backlog {
 public:
  /// From the arrival of an update until it must be in effect.
  static constexpr Duration kDeadline = std::chrono::nanoseconds{500};

  explicit Backlog(const Plant& plant) : plant_{plant} {}

  void add(std::size_t vcs, std::function<void()> deliver);
  /// That MRD has been replaced or removed.
  void handle_change(std::size_t vcs, const Mrd& mrd);
  void report(sim::Report& report) const;

 private:
  struct Waiting {
    std::size_t vcs = 0;
    std::uint64_t requests = 0;  // Of that host, when it came.
    std::function<void()> deliver;
  };

  void begin_watch();
  void poll();

  const Plant& plant_;
  std::deque<Waiting> waiting_;
  Instant deadline_ = kNever;  // Of the first message since all was quiet.
  std::map<std::pair<std::size_t, Hpa>, std::uint64_t> late_uses_;  // By VCS and base.
  std::uint64_t stale_ = 0;
  std::string first_;
};

}  // namespace flitlab::sw
