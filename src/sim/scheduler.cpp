#include "sim/scheduler.h"

#include <utility>

namespace flitlab::sim {

void Scheduler::run_until(Instant end) {
  ensure(end >= now_ && end != kNever, "time runs forward to an instant that exists");
  while (next() <= end) step();
  now_ = end;
}

std::size_t Scheduler::add(Handler handler) {
  if (handlers_.size() == leaves_) {
    const std::vector<Entry> old = std::exchange(tree_, std::vector<Entry>(4 * leaves_));
    const std::size_t timers = std::exchange(leaves_, 2 * leaves_);
    for (std::size_t timer = 0; timer < timers; ++timer) replay(timer, old[timers + timer].when);
  }
  handlers_.push_back(handler);
  return handlers_.size() - 1;
}

}  // namespace flitlab::sim
