#pragma once

#include <algorithm>
#include <cstdint>

#include "base/ids.h"
#include "base/random.h"
#include "base/time.h"
#include "traffic/config.h"

namespace flitlab::traffic {

/// When a source's requests are due, by its offered load and its bursts. One that was held back catches up.
class Pacer {
 public:
  Pacer(const Config& config, const Random& random, Instant start, std::uint64_t bytes = kLineBytes)
      : spacing_{config.offered ? transfer_time(static_cast<double>(bytes), *config.offered) : Duration{}},
        burst_{config.burst.value_or(0)},
        period_{config.burst_period},
        jitter_{config.burst_jitter},
        random_{random.fork("bursts")},
        due_{start},
        burst_began_{start} {}

  /// Each request is due `*recorded` after the start, as that stands once the one before has been made. They
  /// count as bursts of one, so that other sources pay nothing for this.
  void follow(const Duration* recorded) {
    recorded_ = recorded;
    burst_ = 1;
  }

  [[nodiscard]] Instant due() const { return due_; }

  /// The request that was due has been made.
  void advance() {
    due_ = later(due_, spacing_);
    if (++made_in_burst_ != burst_) return;
    made_in_burst_ = 0;
    if (recorded_ != nullptr) {
      due_ = later(burst_began_, *recorded_);
      return;
    }
    const Duration jitter{random_.below(static_cast<std::uint64_t>(jitter_.count()) + 1)};
    burst_began_ = later(burst_began_, period_ + jitter);
    due_ = std::max(due_, burst_began_);
  }

 private:
  Duration spacing_;
  std::uint64_t burst_;
  Duration period_;
  Duration jitter_;
  Random random_;
  Instant due_;
  Instant burst_began_;
  std::uint64_t made_in_burst_ = 0;
  const Duration* recorded_ = nullptr;
};

}  // namespace flitlab::traffic
