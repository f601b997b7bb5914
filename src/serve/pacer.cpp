#include "serve/pacer.h"

#include <utility>

namespace flitlab::serve {

void Pacer::pace(mgmt::Cci& cci, std::chrono::nanoseconds time) {
  cci.hold_background();
  waits_.push_back({[&cci] { return cci.holds_background() ? cci.background_serial() : 0; },
                    [&cci] { cci.release_background(); }, time});
}

void Pacer::pace(mgmt::Notifier& notifier) {
  notifier.hold();
  waits_.push_back({[&notifier] { return notifier.will_repeat() ? notifier.sent() : 0; },
                    [&notifier] { notifier.repeat(); }, kNotificationRepeat});
}

bool Pacer::advance(WallTime now) {
  bool ended = false;
  for (Wait& wait : waits_) {
    const std::uint64_t current = wait.current();
    if (std::exchange(wait.seen, current) != current) wait.due = now + wait.time;
    if (current == 0 || now < wait.due) continue;
    wait.seen = 0;
    wait.end();
    ended = true;
  }
  return ended;
}

std::optional<WallTime> Pacer::next() const {
  std::optional<WallTime> first;
  for (const Wait& wait : waits_) {
    if (wait.seen != 0 && (!first || wait.due < *first)) first = wait.due;
  }
  return first;
}

}  // namespace flitlab::serve
