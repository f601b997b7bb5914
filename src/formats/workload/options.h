#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "base/time.h"

/// Memory traces that other programs wrote (docs/workloads.md).
namespace flitlab::formats::workload {

enum class Format : std::uint8_t {
  kRamulator1,
  kLoadStore,  ///< This and the next two are Ramulator 2's.
  kSimpleO3,
  kReadWrite,
  kDramsim3,
  kXerxes,
  kLackey,
  kChampSim,
  kCloudSuite,
};

/// The keys of a traffic source that say how to replay a trace.
struct Options {
  std::optional<std::string> file;
  std::optional<Format> format;
  std::optional<Duration> tick;
  std::optional<std::uint64_t> cache;  ///< Bytes: a whole number of sets.
  unsigned cache_ways = 16;
};

}  // namespace flitlab::formats::workload
