#pragma once

#include <cstdint>
#include <optional>

#include "base/time.h"

namespace flitlab::traffic {

enum class Pattern : std::uint8_t { kRandom, kSequential };

enum class Protocol : std::uint8_t { kMem, kIo, kCache };

struct Config {
  Pattern pattern = Pattern::kRandom;
  std::uint64_t requests = 1'000'000;
  std::uint32_t reads = 1;  ///< The mix, as weights. They are not both zero.
  std::uint32_t writes = 0;
  unsigned outstanding = 256;
  /// Bytes, spread evenly over the interleave sets: at least a line for each. None: the whole region.
  std::optional<std::uint64_t> footprint;
  std::optional<double> offered;       ///< Bytes a second. None: as fast as `outstanding` allows.
  std::optional<std::uint64_t> burst;  ///< Requests in each burst. None: they never pause.
  Duration burst_period =
      std::chrono::microseconds{100};  ///< From the start of one burst to that of the next.
  Duration burst_jitter{};             ///< Each period is longer by a random time up to this.
};

}  // namespace flitlab::traffic
