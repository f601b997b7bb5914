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
  [[nodiscard]] Instant next() const { return tree_[1] < kFar ? instant_of(tree_[1]) : earliest_far(); }

  /// Fires the earliest timer. False when there is none.
  bool step();

  /// Fires up to `most` timers, while the next is due before `end` and `goes_on()`. Tells how many.
  template <typename GoesOn>
  std::uint64_t run_before(Instant end, std::uint64_t most, const GoesOn& goes_on) {
    std::uint64_t left = most;
    Key limit = 0;
    for (Key first = tree_[1]; left > 0 && goes_on(); --left) {
      if (first >= limit) [[unlikely]] {
        if (next() >= end) break;
        first = bring_first_near();
        limit = ahead_of_origin(end) << kTimerBits;
      }
      first = fire(first);
    }
    return most - left;
  }

  /// Fires every timer that is due by `end`, and leaves the time there.
  void run_until(Instant end);

 private:
  friend class Timer;

  /// The time from `origin_` above the timer's number, so that one comparison decides a match. Deadlines
  /// beyond the horizon are all kFar, until one of them is first and the origin moves up to it.
  using Key = std::uint64_t;

  static constexpr unsigned kTimerBits = 22;
  static constexpr Key kUnset = ~Key{0};
  static constexpr Key kHorizon = kUnset >> kTimerBits;  // 4.4 ms.
  static constexpr Key kFar = kHorizon << kTimerBits;
  static constexpr std::size_t kNone = ~std::size_t{0};
  static constexpr unsigned kFewestRounds = 7;  // These are played without a loop.
  static constexpr std::size_t kFewestLeaves = std::size_t{1} << kFewestRounds;

  struct Handler {
    void (*call)(void*);
    void* owner;
  };

  std::size_t add(Handler handler);
  void play_all();
  Key bring_first_near();
  [[nodiscard]] Instant earliest_far() const;
  void set_far(std::size_t timer, Instant when);
  void replay_apart(std::size_t timer);

  [[nodiscard]] Instant instant_of(Key key) const { return origin_ + Duration{key >> kTimerBits}; }
  [[nodiscard]] Key ahead_of_origin(Instant when) const {
    return std::min(static_cast<Key>((when - origin_).count()), Key{kHorizon});
  }
  [[nodiscard, gnu::always_inline]] Instant deadline(std::size_t timer) const {
    const Key key = tree_[leaves_ + timer];
    return key == kUnset ? kNever : key < kFar ? instant_of(key) : far_[timer];
  }

  [[gnu::always_inline]] void set(std::size_t timer, Instant when) {
    const auto ahead = static_cast<Key>((when - origin_).count());
    if (when < now_ || ahead >= kHorizon) [[unlikely]] {
      set_far(timer, when);
      return;
    }
    tree_[leaves_ + timer] = ahead << kTimerBits | timer;
    if (timer != firing_) replay_apart(timer);
  }

  /// Most handlers set their own timer again, so its path is replayed once, afterwards. Until then only the
  /// nodes on that path are stale. Returns the next winner, as replay() does.
  [[gnu::always_inline]] Key fire(Key first) {
    const std::size_t timer = firing_ = first & ~kFar;
    now_ = instant_of(first);
    tree_[leaves_ + timer] = kUnset;
    const Handler& handler = handlers_[timer];
    handler.call(handler.owner);
    firing_ = kNone;
    return replay(timer);
  }

  [[gnu::always_inline]] Key replay(std::size_t timer) {
    std::size_t node = leaves_ + timer;
    Key best = tree_[node];
    const auto play = [&] {
      const Key rival = tree_[node ^ 1U];
      best = rival < best ? rival : best;
      tree_[node /= 2] = best;
    };
    while (node >= 2 * kFewestLeaves) play();
#pragma GCC unroll 8
    for (unsigned round = 1; round < kFewestRounds; ++round) play();
    return tree_[1] = std::min(best, Key{tree_[node ^ 1U]});
  }

  Instant now_;
  Instant origin_;
  std::size_t firing_ = kNone;
  std::size_t leaves_ = kFewestLeaves;
  std::vector<Key> tree_ = std::vector(2 * kFewestLeaves, kUnset);
  std::vector<Handler> handlers_;
  std::vector<Instant> far_;  // By timer: its deadline, while its key is kFar.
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
  [[nodiscard, gnu::always_inline]] Instant deadline() const { return scheduler_->deadline(index_); }
  [[nodiscard]] bool armed() const { return deadline() != kNever; }

  /// Replaces the deadline. kNever cancels it.
  [[gnu::always_inline]] void set(Instant when) { scheduler_->set(index_, when); }

  /// Brings the deadline forward, and never puts it off.
  [[gnu::always_inline]] void set_no_later_than(Instant when) {
    if (when < deadline()) set(when);
  }

  void cancel() { scheduler_->set(index_, kNever); }

 private:
  Scheduler* scheduler_;
  std::size_t index_;
};

}  // namespace flitlab::sim
