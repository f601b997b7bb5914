#pragma once

#include <functional>
#include <optional>
#include <utility>

#include "mgmt/cci.h"
#include "sim/scheduler.h"

namespace flitlab::device {

/// The time that a background command spends on the media, of which it reports the progress.
class MediaJob {
 public:
  explicit MediaJob(mgmt::Cci& cci) : cci_{cci} {}

  void start(Duration time, std::function<void()> done) {
    if (!timer_) timer_.emplace(cci_.context().scheduler, this, sim::calls<&MediaJob::on_step>);
    done_ = std::move(done);
    step_time_ = (time + Duration{kSteps - 1}) / kSteps;
    steps_ = 0;
    timer_->set(later(timer_->now(), step_time_));
  }
  void cancel() {
    if (timer_) timer_->cancel();
  }

 private:
  static constexpr unsigned kSteps = 10;

  void on_step() {
    if (++steps_ == kSteps) {
      std::exchange(done_, nullptr)();
      return;
    }
    cci_.set_progress(100 * steps_ / kSteps);
    timer_->set(later(timer_->now(), step_time_));
  }

  mgmt::Cci& cci_;
  std::optional<sim::Timer> timer_;  // From the first job on.
  std::function<void()> done_;
  Duration step_time_{};
  unsigned steps_ = 0;
};

}  // namespace flitlab::device
