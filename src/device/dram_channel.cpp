#include "device/dram_channel.h"

#include <algorithm>

namespace flitlab::device {

DramChannel::DramChannel(const DramConfig& config, Duration burst, Duration phase)
    : config_{config}, burst_{burst}, phase_{phase}, banks_(config.banks) {}

void DramChannel::push(const Job& job, Instant now) {
  if (queue_.empty()) idle_ += std::max(now - idle_from_, Duration{});
  queue_.push({job});
}

Instant DramChannel::after_refresh(Instant at) const {
  const Duration into = (at.time_since_epoch() + phase_) % config_.refresh_interval;
  return into < config_.refresh ? later(at, config_.refresh - into) : at;
}

/// A job that goes the bus's way can start sooner than one that must turn it, so reads and writes form runs.
DramChannel::Choice DramChannel::choose(Instant now) const {
  const Instant same_way = std::max(now, bus_free_);
  const Instant other_way = std::max(now, later(bus_free_, config_.turnaround));
  // None has been overtaken more often than the oldest.
  const std::size_t candidates = queue_.front().overtaken == config_.reorder
                                     ? 1
                                     : std::min<std::size_t>(queue_.size(), config_.reorder + 1);
  Choice best{.start = kNever};
  for (std::size_t place = 0; place < candidates && best.start > same_way; ++place) {
    const Job& job = queue_[place].job;
    const Instant ready = std::max(job.write == writing_ ? same_way : other_way, banks_[job.bank]);
    if (ready < best.start) best = {place, ready};
  }
  return {best.place, after_refresh(best.start)};
}

DramChannel::Job DramChannel::start(const Choice& choice) {
  const Job job = queue_[choice.place].job;
  for (std::size_t place = choice.place; place > 0; --place) {
    queue_[place] = queue_[place - 1];
    ++queue_[place].overtaken;
  }
  queue_.pop();
  banks_[job.bank] = later(choice.start, config_.bank_busy);
  idle_from_ = bus_free_ = later(choice.start, burst_);
  writing_ = job.write;
  return job;
}

void DramChannel::clear(Instant now) {
  if (!queue_.empty()) idle_from_ = std::max(now, bus_free_);
  queue_.clear();
}

Duration DramChannel::busy(Instant now) const {
  return (queue_.empty() ? std::min(now, idle_from_) : now).time_since_epoch() - idle_;
}

Duration DramChannel::time_to_start_all() const {
  if (queue_.empty()) return {};
  const double each_ns = nanoseconds(std::max(config_.bank_busy, burst_ + config_.turnaround));
  const double work_ns = each_ns * static_cast<double>(queue_.size() + config_.reorder);
  const double refreshes = work_ns / nanoseconds(config_.refresh_interval - config_.refresh) + 1;
  const std::chrono::duration<double, std::nano> all{work_ns + refreshes * nanoseconds(config_.refresh)};
  return all < kEndOfTime.time_since_epoch() ? std::chrono::ceil<Duration>(all)
                                             : kEndOfTime.time_since_epoch();
}

}  // namespace flitlab::device
