#pragma once

#include <cstdint>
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
  [[nodiscard]] Instant next() const { return tree_[1].when; }

  /// Fires the earliest timer. False when there is none.
  bool step() {
    const Entry first = tree_[1];
    if (first.when == kNever) return false;
    now_ = first.when;
    // Most handlers set their own timer again, so its path is replayed once, afterwards. Until then only the
    // nodes on that path are stale.
    firing_ = first.timer;
    tree_[leaves_ + firing_].when = kNever;
    const Handler& handler = handlers_[firing_];
    handler.call(handler.owner);
    firing_ = kNone;
    replay(first.timer, deadline(first.timer));
    return true;
  }

  /// Fires every timer that is due by `end`, and leaves the time there.
  void run_until(Instant end);

 private:
  friend class Timer;

  struct Entry {
    Instant when = kNever;
    std::size_t timer = 0;
  };
  struct Handler {
    void (*call)(void*);
    void* owner;
  };

  std::size_t add(Handler handler);

  [[nodiscard]] Instant deadline(std::size_t timer) const { return tree_[leaves_ + timer].when; }

  void set(std::size_t timer, Instant when) {
    if (timer == firing_) {
      tree_[leaves_ + timer].when = when;
    } else {
      replay(timer, when);
    }
  }

  void replay(std::size_t timer, Instant when) {
    Entry best{when, timer};
    std::size_t node = leaves_ + timer;
    for (; node > 1; node /= 2) {
      tree_[node] = best;
      const Entry rival = tree_[node ^ 1U];
      // The left one wins a tie.
      const bool loses = rival.when - Duration{node & 1U} < best.when;
      best.timer = loses ? rival.timer : best.timer;
      best.when = std::min(best.when, rival.when);
    }
    tree_[1] = best;
  }

  static constexpr std::size_t kNone = ~std::size_t{0};

  Instant now_;
  std::size_t firing_ = kNone;
  std::size_t leaves_ = 1;
  std::vector<Entry> tree_{2};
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
