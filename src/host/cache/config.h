#pragma once

#include <cstdint>

#include "base/time.h"
#include "coherence/config.h"

namespace flitlab::host {

/// The host's coherent memory starts at address 0, and ends where registers begin.
inline constexpr std::uint64_t kCoherentMemory = std::uint64_t{1} << 30U;

/// A host's CXL.cache side.
struct CacheConfig {
  coherence::CacheConfig cpu;
  Duration home_latency = std::chrono::nanoseconds{20};
  Duration dram_latency = std::chrono::nanoseconds{60};
  coherence::PlantedBug bug = coherence::PlantedBug::kNone;
  bool tagged_writeback = false;
  Duration coherency_timeout = std::chrono::microseconds{50};
};

}  // namespace flitlab::host
