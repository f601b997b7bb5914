#pragma once

#include <cstdint>
#include <deque>
#include <limits>

#include "base/ids.h"
#include "base/time.h"
#include "fault/fault.h"

namespace flitlab::fault {

/// Tells when each fault of a plan is due. It knows triggers only: what a fault does is up to the part that
/// it strikes. Subjects are counted in bulk, so a run of a million sets is one call.
class Schedule {
 public:
  static constexpr std::uint64_t kUnlimited = std::numeric_limits<std::uint64_t>::max();

  struct Entry {
    Fault fault;
    std::uint64_t to_pass = 0;  ///< Subjects still to come, the one that fires it included.
    Instant start;              ///< When it fires, or begins to count.
    Instant fired = kNever;
    Instant felt = kNever;  ///< When it last changed anything. The part that it strikes keeps this.

    [[nodiscard]] Instant end() const {
      return fired != kNever && fault.lasts ? fired + *fault.lasts : kNever;
    }
    /// Fired, and not yet over.
    [[nodiscard]] bool active(Instant now) const { return fired <= now && now < end(); }
  };

  explicit Schedule(const Plan& plan);
  void add(const Fault& fault);

  /// How many of `subject` may begin before one fires a fault.
  [[nodiscard]] std::uint64_t allowance(Subject subject, Direction way, Instant now) const;
  /// `count` more have begun, the last of them at `now`. At most the allowance and one.
  void handle_passed(Subject subject, Direction way, std::uint64_t count, Instant now);
  void handle_almp(std::uint32_t word, Direction way, Instant now);
  void handle_traffic_start(Instant now);

  /// Each fault once, when it is due; otherwise null. An entry lives as long as the schedule.
  [[nodiscard]] Entry* poll_fired(Instant now);
  /// The next instant after `now` at which a fault fires, ends or begins to count.
  [[nodiscard]] Instant poll_timeout(Instant now) const;

  [[nodiscard]] std::deque<Entry>& entries() { return entries_; }
  [[nodiscard]] const std::deque<Entry>& entries() const { return entries_; }

 private:
  std::deque<Entry> entries_;
};

}  // namespace flitlab::fault
