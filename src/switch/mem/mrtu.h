#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "sim/scheduler.h"
#include "switch/mem/config.h"
#include "switch/mem/mrd.h"
#include "switch/mem/tlb.h"
#include "wire/message.h"

namespace flitlab::sw {

/// The translation unit: finds the MRD for a request in the TLB, or else by a walk of the table.
class Mrtu {
 public:
  struct Hooks {
    /// The MRD is null if none covers the request.
    std::function<void(const wire::Message&, const Mrd*)> translated;
    /// An update was refused, or is late.
    std::function<void(std::string cause)> update_failed;
  };
  struct Counters {
    std::uint64_t hits = 0;
    std::uint64_t misses = 0;
    std::uint64_t restarts = 0;  ///< Of walks, because the table changed.
    std::uint64_t updates = 0;   ///< That have taken effect.
  };

  Mrtu(sim::Scheduler& scheduler, const MemConfig& config, Hooks hooks);

  /// A hit is handed back at once, whatever walks are under way.
  void translate(const wire::Message& request);
  /// Ahead of any traffic, in no time.
  Expected<> load(const Mrd& mrd) { return table_.set(mrd); }
  /// Asked for `at` that time. Updates take turns, and each takes effect when the TLB has been invalidated.
  void update(Instant at, const Mrd& mrd, std::function<void()> on_effect = {});
  /// All of them now, with the TLB, or else none. It gives the changes that undo them.
  Expected<MrdChanges> change(const MrdChanges& changes);
  /// Whether change() would take them.
  Expected<> check(const MrdChanges& changes);
  /// `watcher` sees the MRD of each request that is translated. It replaces any other.
  void watch(std::function<void(const Mrd&)> watcher) { watcher_ = std::move(watcher); }
  /// Forgets the requests that wait for walks.
  void drop_requests();

  [[nodiscard]] const MrdTable& table() const { return table_; }
  [[nodiscard]] const Counters& counters() const { return counters_; }
  /// Hits and misses of the last second, which is cut off to the nearest 10 ms.
  [[nodiscard]] Counters last_second() const;
  [[nodiscard]] bool updating() const { return !updates_.empty() && updates_.begin()->first <= timer_.now(); }
  [[nodiscard]] std::size_t walking() const { return walks_.size(); }

 private:
  struct Walk {
    wire::Message request;
    Instant due;
  };
  struct Update {
    Mrd mrd;
    std::function<void()> on_effect;
    bool late = false;
  };

  [[nodiscard]] Duration walk_time(Hpa address) const;
  void hand_back(const wire::Message& request, const Mrd* mrd);
  void take_reading();
  void restart_walks();
  void on_timer();
  void finish_walk(Hpa address);
  void finish_update();
  [[nodiscard]] Instant update_due() const;
  [[nodiscard]] Instant update_deadline() const;
  void schedule();

  MemConfig config_;
  Hooks hooks_;
  MrdTable table_;
  Tlb tlb_;
  std::vector<Walk> walks_;  // In the order of their requests.
  std::multimap<Instant, Update> updates_;
  Instant last_update_;
  Counters counters_;
  std::map<Instant, Counters> readings_;  // Each from just before a request.
  Instant next_reading_;
  std::function<void(const Mrd&)> watcher_;
  sim::Timer timer_;
};

}  // namespace flitlab::sw
