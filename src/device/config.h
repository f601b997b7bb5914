#pragma once

#include <cstdint>
#include <optional>

#include "base/time.h"

namespace flitlab::device {

/// A Type 3 device.
struct Config {
  std::uint64_t capacity = std::uint64_t{16} << 30U;  ///< A multiple of 256 MiB, the unit of HDM decoders.
  Duration latency = std::chrono::nanoseconds{60};    ///< Of the media, for reads and writes alike.
  std::optional<double> bandwidth = 38.4e9;           ///< Of the media, in bytes a second. None: unlimited.
  std::optional<unsigned> queue;  ///< Requests that the device works on at once. None: enough for any link.
};

}  // namespace flitlab::device
