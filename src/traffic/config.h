#pragma once

#include <cstdint>
#include <memory>
#include <optional>

#include "base/time.h"

namespace flitlab::traffic {

struct Trace;

enum class Pattern : std::uint8_t { kRandom, kSequential, kStride, kZipf, kPointerChase };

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
  std::uint64_t stride = 4096;         ///< Bytes: a multiple of the size of a request.
  double zipf_exponent = 0.99;
  /// Gives the requests, in place of the pattern and the mix. It has `requests` of them at least.
  std::shared_ptr<const Trace> trace;
};

}  // namespace flitlab::traffic
