#pragma once

#include <algorithm>
#include <cstdint>
#include <utility>
#include <vector>

#include "base/assert.h"
#include "base/time.h"

namespace flitlab::sim {

/// Runs timers in order of time, and those of one instant in the order in which they were made.
///
/// Each timer has at most one deadline, so they form a tournament tree with a leaf each: setting a deadline
/// replays one path to the root, without a branch that depends on the data and without allocating.
class Scheduler {
 public:
  [[nodiscard]] Instant now() const { return now_; }

  /// The earliest deadline, or kNever when all is quiet. Not for a handler to ask.
  [[nodiscard]] Instant next() const { return first_is_near() ? deadlines_[first()] : earliest_beyond(); }

  /// Fires the earliest timer. False when there is none.
  bool step() {
    if (!first_is_near()) [[unlikely]] {
      if (tree_[1] == kUnset) return false;
      rebuild(earliest_beyond());
    }
    // Most handlers set their own timer again, so its path is replayed once, afterwards. Until then only the
    // nodes on that path are stale.
    const std::size_t timer = firing_ = first();
    now_ = std::exchange(deadlines_[timer], kNever);
    const Handler& handler = handlers_[timer];
    handler.call(handler.owner);
    firing_ = kNone;
    replay(timer);
    return true;
  }

  /// Fires every timer that is due by `end`, and leaves the time there.
  void run_until(Instant end);

 private:
  friend class Timer;

  /// The time from `origin_` above the timer's number, so that one comparison decides a match. Deadlines
  /// beyond the `horizon_` tie, until one of them is first and the origin moves up to it.
  using Key = std::uint64_t;

  struct Handler {
    void (*call)(void*);
    void* owner;
  };

  std::size_t add(Handler handler);
  void rebuild(Instant origin);
  [[nodiscard]] Instant earliest_beyond() const;

  [[nodiscard]] std::size_t first() const { return tree_[1] & (leaves_ - 1); }
  [[nodiscard]] bool first_is_near() const { return tree_[1] >> timer_bits_ < horizon_; }
  [[nodiscard]] Instant deadline(std::size_t timer) const { return deadlines_[timer]; }

  [[nodiscard]] Key key_of(std::size_t timer) const {
    const Instant when = deadlines_[timer];
    const Key ahead = std::min(static_cast<Key>((when - origin_).count()), horizon_);
    return when == kNever ? kUnset : ahead << timer_bits_ | timer;
  }

  void set(std::size_t timer, Instant when) {
    deadlines_[timer] = when;
    if (timer != firing_) replay(timer);
  }

  void replay(std::size_t timer) {
    Key best = key_of(timer);
    for (std::size_t node = leaves_ + timer; node > 1; node /= 2) {
      tree_[node] = best;
      best = std::min(best, tree_[node ^ 1U]);
    }
    tree_[1] = best;
  }

  static constexpr std::size_t kNone = ~std::size_t{0};
  static constexpr Key kUnset = ~Key{0};

  Instant now_;
  Instant origin_;
  std::size_t firing_ = kNone;
  std::size_t leaves_ = 1;
  unsigned timer_bits_ = 0;
  Key horizon_ = kUnset - 1;
  std::vector<Key> tree_{kUnset, kUnset};
  std::vector<Instant> deadlines_{kNever};
  std::vector<Handler> handlers_;
};

/// Names the member function that a timer calls: `Timer timer_{scheduler, this, calls<&Port::wake>}`.
template <auto Method>
struct Calls {};
template <auto Method>
inline constexpr Calls<Method> calls{};  // NOLINT(readability-identifier-naming): it reads as a verb.

/// One deadline, which calls its owner. Neither may move.
class Timer {
 public:
  template <typename Owner, auto Method>
  Timer(Scheduler& scheduler, Owner* owner, Calls<Method> /*method*/)
      : scheduler_{&scheduler},
        index_{scheduler.add({[](void* self) { (static_cast<Owner*>(self)->*Method)(); }, owner})} {}
  Timer(const Timer&) = delete;
  Timer(Timer&&) = delete;
  Timer& operator=(const Timer&) = delete;
  Timer& operator=(Timer&&) = delete;
  ~Timer() { cancel(); }

  [[nodiscard]] Instant now() const { return scheduler_->now(); }
  [[nodiscard]] Instant deadline() const { return scheduler_->deadline(index_); }
  [[nodiscard]] bool armed() const { return deadline() != kNever; }

  /// Replaces the deadline. kNever cancels it.
  void set(Instant when) {
    ensure(when >= now(), "no deadline lies in the past");
    scheduler_->set(index_, when);
  }

  /// Brings the deadline forward, and never puts it off.
  void set_no_later_than(Instant when) {
    if (when < deadline()) set(when);
  }

  void cancel() { scheduler_->set(index_, kNever); }

 private:
  Scheduler* scheduler_;
  std::size_t index_;
};

}  // namespace flitlab::sim
