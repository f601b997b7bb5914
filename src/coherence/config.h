#pragma once

#include <cstdint>

#include "base/time.h"

namespace flitlab::coherence {

/// How a cache gives up a line that it has not written.
enum class CleanEviction : std::uint8_t { kNoData, kWithData, kSilent };

struct CacheConfig {
  std::uint64_t size = std::uint64_t{1} << 20U;  ///< A whole number of sets.
  unsigned ways = 8;
  Duration latency = std::chrono::nanoseconds{2};
  CleanEviction clean_eviction = CleanEviction::kNoData;
};

/// A mistake that a home makes on purpose, to show that the checks catch it.
enum class PlantedBug : std::uint8_t { kNone, kSkipInvalidation, kLoseWriteBack };

}  // namespace flitlab::coherence
