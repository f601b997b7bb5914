#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "verify/compliance/analyzer.h"

namespace flitlab::compliance {

/// A 68B data stream with 128b/130b, as a receiver gets it back from the symbols on the lanes.
struct DataStream {
  static constexpr std::size_t kFlitBytes = 68;

  struct Set {
    enum class Kind : std::uint8_t { kSkp, kControlSkp, kEios, kEieos, kOther };
    Kind kind = Kind::kOther;
    std::size_t offset = 0;  ///< The bytes before it.
  };

  std::vector<std::uint8_t> bytes;  ///< Unscrambled and unstriped.
  std::size_t block_bytes = 1;
  std::vector<Set> sets;  ///< The SKPs, and last the set that ended the stream, if one did.
  std::size_t sync_headers = 0;
};

/// The first stream that began after the analyzer's mark, up to `until`.
DataStream capture_stream(const Analyzer& analyzer, Direction way, Instant until);

}  // namespace flitlab::compliance
