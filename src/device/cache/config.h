#pragma once

#include <cstdint>

#include "base/time.h"
#include "coherence/config.h"

namespace flitlab::device {

enum class Bias : std::uint8_t { kHost, kDevice };

/// The cache of a Type 1 or Type 2 device.
struct CacheConfig : coherence::CacheConfig {
  Bias bias = Bias::kDevice;  ///< In which a Type 2 device wants the lines of its memory.
  bool tagged_writeback = false;
  Duration tag_window = std::chrono::nanoseconds{5};
};

}  // namespace flitlab::device
