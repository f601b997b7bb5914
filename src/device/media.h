#pragma once

#include <algorithm>
#include <optional>

#include "base/ids.h"
#include "base/time.h"
#include "device/config.h"
#include "wire/message.h"

namespace flitlab::device {

/// A request that the media are working on.
struct Access {
  wire::Message request;
  std::optional<Dpa> line;
};

/// The timing of media without structure: accesses start in order, spaced by the bandwidth, and each takes
/// the same latency.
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
  [[nodiscard]] Duration spacing() const { return spacing_; }

 private:
  Duration latency_;
  Duration spacing_;
  Instant free_at_;
};

}  // namespace flitlab::device
