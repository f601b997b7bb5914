#pragma once

#include <algorithm>

#include "base/ids.h"
#include "base/time.h"
#include "device/config.h"

namespace flitlab::device {

/// The timing of memory: accesses start in order, spaced by the bandwidth, and each takes the same latency.
class Media {
 public:
  explicit Media(const Config& config)
      : latency_{config.latency},
        spacing_{config.bandwidth ? transfer_time(kLineBytes, *config.bandwidth) : Duration{}} {}

  /// When an access that is asked for now will be done.
  Instant access(Instant now) {
    const Instant start = std::max(now, free_at_);
    free_at_ = later(start, spacing_);
    return later(start, latency_);
  }

  /// When the next access can start.
  [[nodiscard]] Instant free_at() const { return free_at_; }
  [[nodiscard]] Duration latency() const { return latency_; }

 private:
  Duration latency_;
  Duration spacing_;
  Instant free_at_;
};

}  // namespace flitlab::device
