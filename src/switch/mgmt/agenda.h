#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <utility>

#include "sim/scheduler.h"

namespace flitlab::sw {

/// All that the management engine is to do later, on one timer, which it makes when it first needs it.
class Agenda {
 public:
  using Ticket = std::pair<Instant, std::uint64_t>;

  explicit Agenda(sim::Scheduler& scheduler) : scheduler_{scheduler} {}

  [[nodiscard]] Instant now() const { return scheduler_.now(); }

  Ticket after(Duration delay, std::function<void()> action) {
    const Ticket ticket{now() + delay, ++tickets_};
    actions_.emplace(ticket, std::move(action));
    arm();
    return ticket;
  }
  void cancel(Ticket ticket) {
    if (actions_.erase(ticket) != 0) arm();
  }

 private:
  void arm() {
    if (!timer_) timer_.emplace(scheduler_, this, sim::calls<&Agenda::on_due>);
    timer_->set(actions_.empty() ? kNever : actions_.begin()->first.first);
  }
  void on_due() {
    const auto first = actions_.extract(actions_.begin());
    arm();
    first.mapped()();
  }

  sim::Scheduler& scheduler_;
  std::map<Ticket, std::function<void()>> actions_;
  std::uint64_t tickets_ = 0;
  std::optional<sim::Timer> timer_;
};

}  // namespace flitlab::sw
