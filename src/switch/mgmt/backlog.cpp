#include "switch/mgmt/backlog.h"

namespace flitlab::sw {
namespace {

constexpr Duration kBacklogPoll = std::chrono::nanoseconds{10};

}  // namespace

void Backlog::add(std::size_t vcs, std::function<void()> deliver) {
  waiting_.push_back({vcs, plant_.vcss[vcs].mem().requests(), std::move(deliver)});
  if (deadline_ != kNever) return;
  begin_watch();
  poll();
}

void Backlog::begin_watch() {
  deadline_ = plant_.agenda.now() + kDeadline;
  for (std::size_t vcs = 0; vcs < plant_.vcss.size(); ++vcs) {
    MemPipeline& mem = plant_.vcss[vcs].mem();
    if (mem.translator() == nullptr) continue;
    mem.mrtu().watch([this, vcs](const Mrd& mrd) {
      if (plant_.agenda.now() > deadline_) ++late_uses_[{vcs, mrd.base}];
    });
  }
}

/// Requests that were lost with a link are never answered, so a switch that has drained also counts.
void Backlog::poll() {
  while (!waiting_.empty() &&
         (plant_.vcss[waiting_.front().vcs].mem().responses() >= waiting_.front().requests ||
          plant_.binder.drained())) {
    const Waiting next = std::move(waiting_.front());
    waiting_.pop_front();
    next.deliver();
  }
  if (waiting_.empty() && (plant_.cci().idle() || plant_.cci().background().running())) {
    deadline_ = kNever;
    late_uses_.clear();
  } else {
    plant_.agenda.after(kBacklogPoll, [this] { poll(); });
  }
}

void Backlog::handle_change(std::size_t vcs, const Mrd& mrd) {
  const auto uses = late_uses_.extract({vcs, mrd.base});
  if (!uses) return;
  if (stale_ == 0) {
    first_ = fmt::format(
        "the update of the MRD at {:#x} waited behind data traffic, and took effect {} after it had reached "
        "the switch",
        raw(mrd.base), to_string(plant_.agenda.now() - deadline_ + kDeadline));
  }
  stale_ += uses.mapped();
}

void Backlog::report(sim::Report& report) const {
  report.count("management.stale_translations", stale_);
  if (stale_ > 0)
    report.problems.push_back(
        fmt::format("{} requests got a stale translation, later than the {} that an update may take: {}",
                    stale_, to_string(kDeadline), first_));
}

}  // namespace flitlab::sw
