#include "sim/scheduler.h"

namespace flitlab::sim {

void Scheduler::run_until(Instant end) {
  ensure(end >= now_ && end != kNever, "time runs forward to an instant that exists");
  while (next() <= end) step();
  now_ = end;
}

std::size_t Scheduler::add(Handler handler) {
  if (handlers_.size() == leaves_) {
    leaves_ *= 2;
    horizon_ = (kUnset >> ++timer_bits_) - 1;
    deadlines_.resize(leaves_, kNever);
    tree_.resize(2 * leaves_);
    rebuild(now_);
  }
  handlers_.push_back(handler);
  return handlers_.size() - 1;
}

void Scheduler::rebuild(Instant origin) {
  origin_ = origin;
  for (std::size_t timer = 0; timer < leaves_; ++timer) tree_[leaves_ + timer] = key_of(timer);
  for (std::size_t node = leaves_ - 1; node > 0; --node)
    tree_[node] = std::min(tree_[2 * node], tree_[2 * node + 1]);
}

Instant Scheduler::earliest_beyond() const {
  return tree_[1] == kUnset ? kNever : std::ranges::min(deadlines_);
}

}  // namespace flitlab::sim
