#pragma once

#include <cstddef>

#include "base/ring.h"
#include "base/time.h"
#include "sim/scheduler.h"

namespace flitlab::sim {

/// Items that come out in the order in which they went in, each at its own time, on one timer.
template <typename Item>
class DelayLine {
 public:
  /// `Method` is called when an item is due, and should call drain().
  template <typename Owner, auto Method>
  DelayLine(Scheduler& scheduler, Owner* owner, Calls<Method> method) : timer_{scheduler, owner, method} {}

  [[nodiscard]] Instant now() const { return timer_.now(); }
  [[nodiscard]] std::size_t size() const { return entries_.size(); }

  /// The new item, to be filled in. `due` is no earlier than that of any before it.
  [[gnu::always_inline]] Item& push(Instant due) {
    if (entries_.empty()) timer_.set(due);
    Entry& entry = entries_.push();
    entry.due = due;
    entries_.prefetch_spare();
    return entry.item;
  }

  /// Hands over each item that is due. `take` must not push.
  template <typename Take>
  void drain(const Take& take) {
    for (; !entries_.empty(); entries_.pop()) {
      if (entries_.front().due > now()) return timer_.set(entries_.front().due);
      entries_.prefetch_second();
      take(entries_.front().item);
    }
  }

  /// The item that is due next.
  [[nodiscard]] const Item& front() const { return entries_.front().item; }

  void clear() {
    entries_.clear();
    timer_.cancel();
  }

 private:
  struct Entry {
    Item item{};
    Instant due;
  };

  Ring<Entry> entries_;
  Timer timer_;
};

}  // namespace flitlab::sim
