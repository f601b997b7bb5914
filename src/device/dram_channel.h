#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "base/ring.h"
#include "base/time.h"
#include "device/dram_config.h"

namespace flitlab::device {

/// One channel's bus, banks and queue. Every access opens and closes its row. It holds no scheduler.
class DramChannel {
 public:
  struct Job {
    std::size_t id = 0;  ///< The caller's.
    unsigned bank = 0;
    bool write = false;
  };
  struct Choice {
    std::size_t place = 0;  ///< In the queue.
    Instant start;
  };

  /// A line holds the bus for `burst`. A refresh begins `phase` before each multiple of the interval.
  DramChannel(const DramConfig& config, Duration burst, Duration phase);

  void push(const Job& job, Instant now);
  /// The job that can start first, or the oldest of several. One must be queued.
  [[nodiscard]] Choice choose(Instant now) const;
  Job start(const Choice& choice);
  void clear(Instant now);

  [[nodiscard]] std::size_t queued() const { return queue_.size(); }
  /// How long it has had a job on its bus or in its queue.
  [[nodiscard]] Duration busy(Instant now) const;
  /// By then all that are queued will have started, whatever comes after them.
  [[nodiscard]] Duration time_to_start_all() const;

 private:
  struct Entry {
    Job job;
    unsigned overtaken = 0;
  };

  [[nodiscard]] Instant after_refresh(Instant at) const;

  DramConfig config_;
  Duration burst_;
  Duration phase_;
  Ring<Entry> queue_;
  std::vector<Instant> banks_;  // When each is ready.
  Instant bus_free_;
  bool writing_ = false;
  Duration idle_{};
  Instant idle_from_;  // While the queue is empty.
};

}  // namespace flitlab::device
