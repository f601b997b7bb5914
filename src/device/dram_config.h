#pragma once

#include <chrono>
#include <optional>

#include "base/time.h"

namespace flitlab::device {

/// The structure of the media. The defaults are about those of one rank of DDR4.
struct DramConfig {
  std::optional<unsigned> channels;  ///< None: the media have no structure, and the rest does not apply.
  unsigned banks = 16;               ///< Of each channel.
  Duration bank_busy = std::chrono::nanoseconds{45};
  Duration turnaround = std::chrono::nanoseconds{10};
  unsigned reorder = 32;  ///< Later accesses that may overtake one.
  Duration refresh = std::chrono::nanoseconds{350};
  Duration refresh_interval = std::chrono::nanoseconds{7800};  ///< At least twice `refresh`.
  std::optional<Duration> write_latency;                       ///< None: as for reads.
};

}  // namespace flitlab::device
