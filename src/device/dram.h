#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <vector>

#include "device/config.h"
#include "device/dram_channel.h"
#include "device/media.h"
#include "sim/delay_line.h"

namespace flitlab::device {

/// The timing of media that have channels and banks. Accesses may end out of order.
class Dram {
 public:
  /// `done` must not submit.
  Dram(sim::Scheduler& scheduler, const Config& config, std::function<void(const Access&)> done);

  void submit(const Access& access, std::size_t ld);
  /// Forgets every access.
  void clear();

  /// Accesses that have not started.
  [[nodiscard]] std::size_t queued() const { return waiting_.size() - free_ids_.size(); }
  /// How long a channel has had work, on average.
  [[nodiscard]] Duration busy() const;
  /// By then all that has been submitted will be done.
  [[nodiscard]] Duration time_to_drain() const;

 private:
  struct Controller {
    Controller(sim::Scheduler& scheduler, Dram& owner, DramChannel timing);
    void on_due();

    Dram& dram;
    DramChannel channel;
    sim::Timer timer;
  };

  void start(const DramChannel::Job& job);
  void on_reads_done() { reads_.drain(done_); }
  void on_writes_done() { writes_.drain(done_); }

  unsigned banks_;
  Duration read_latency_;
  Duration write_latency_;
  std::function<void(const Access&)> done_;
  std::vector<std::unique_ptr<Controller>> controllers_;
  std::vector<Access> waiting_;  // By the id of the job.
  std::vector<std::size_t> free_ids_;
  sim::DelayLine<Access> reads_;
  sim::DelayLine<Access> writes_;
};

}  // namespace flitlab::device
