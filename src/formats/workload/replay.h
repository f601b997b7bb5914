#pragma once

#include <cstdint>

#include "base/error.h"
#include "formats/workload/options.h"
#include "traffic/trace.h"

namespace flitlab::formats::workload {

struct Survey {
  traffic::Trace trace;
  std::uint64_t reads = 0;
  std::uint64_t writes = 0;
};

/// Reads the file as far as `most` requests, so that a mistake in it is found before the run, which reads it
/// again. The footprint has `lines` lines.
Expected<Survey> survey(const Options& options, std::uint64_t most, std::uint64_t lines);

}  // namespace flitlab::formats::workload
