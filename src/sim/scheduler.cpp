#include "sim/scheduler.h"

namespace flitlab::sim {

void Scheduler::run_until(Instant end) {
  ensure(end >= now_ && end != kNever, "time runs forward to an instant that exists");
  while (next() <= end) step();
  now_ = end;
}

bool Scheduler::step() {
  if (tree_[1] == kUnset) return false;
  fire(tree_[1] < kFar ? tree_[1] : bring_first_near());
  return true;
}

std::size_t Scheduler::add(Handler handler) {
  if (handlers_.size() == leaves_) {
    ensure(leaves_ < kUnset - kFar, "a timer's number fits its key");
    tree_.insert(tree_.begin(), leaves_, kUnset);
    leaves_ *= 2;
    tree_.resize(2 * leaves_, kUnset);
    play_all();
  }
  handlers_.push_back(handler);
  far_.push_back(kNever);
  return handlers_.size() - 1;
}

[[gnu::noinline]] void Scheduler::set_far(std::size_t timer, Instant when) {
  ensure(when >= now_, "no deadline lies in the past");
  far_[timer] = when;
  const Key key = when == kNever ? kUnset : kFar;
  if (std::exchange(tree_[leaves_ + timer], key) != key && timer != firing_) replay_apart(timer);
}

[[gnu::noinline]] void Scheduler::replay_apart(std::size_t timer) { replay(timer); }

void Scheduler::play_all() {
  for (std::size_t node = leaves_ - 1; node > 0; --node)
    tree_[node] = std::min(tree_[2 * node], tree_[2 * node + 1]);
}

Scheduler::Key Scheduler::bring_first_near() {
  if (tree_[1] < kFar) return tree_[1];
  origin_ = earliest_far();
  for (std::size_t timer = 0; timer < far_.size(); ++timer) {
    const Key ahead = ahead_of_origin(far_[timer]);
    if (Key& key = tree_[leaves_ + timer]; key == kFar && ahead < kHorizon) key = ahead << kTimerBits | timer;
  }
  play_all();
  return tree_[1];
}

Instant Scheduler::earliest_far() const {
  Instant earliest = kNever;
  for (std::size_t timer = 0; tree_[1] != kUnset && timer < far_.size(); ++timer) {
    if (tree_[leaves_ + timer] == kFar) earliest = std::min(earliest, far_[timer]);
  }
  return earliest;
}

}  // namespace flitlab::sim
