#pragma once

#include <cstdint>

#include "base/time.h"
#include "coherence/config.h"

namespace flitlab::sw {

/// Who snoops the caches below a switch.
enum class Coherency : std::uint8_t { kHost, kSwitch };
enum class FilterProtocol : std::uint8_t { kMesi, kMoesi };

/// The CXL.cache pipeline.
struct CacheConfig {
  Duration latency = std::chrono::nanoseconds{12};  ///< Ports and look-up excluded.
  Coherency coherency = Coherency::kHost;
  FilterProtocol protocol = FilterProtocol::kMesi;
  unsigned filter_entries = 65536;  ///< A multiple of the ways.
  unsigned filter_ways = 8;
  Duration lookup = std::chrono::nanoseconds{2};
  Duration busy_lookup = std::chrono::nanoseconds{8};
  unsigned busy_snoops = 128;  ///< With more in flight, a look-up takes `busy_lookup`.
  coherence::PlantedBug bug = coherence::PlantedBug::kNone;
  bool tagged_writeback = false;
  Duration tag_skew{};
};

}  // namespace flitlab::sw
