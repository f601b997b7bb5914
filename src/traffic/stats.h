#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include "base/ids.h"
#include "base/time.h"
#include "sim/histogram.h"

namespace flitlab::traffic {

/// A CXL.mem read that did not bring what its line should hold.
struct WrongRead {
  enum class Data : std::uint8_t { kZeros, kOnes, kOther };

  Instant at;
  Hpa line{};
  Data data = Data::kOther;
  bool written = false;  ///< The host had written that line.
};

/// What has become of a source's requests. Latency runs from when the source makes a request.
struct Stats {
  void start(Instant now, std::uint64_t requests, std::uint64_t request_bytes = kLineBytes) {
    first_request = last_completion = now;
    expected = requests;
    bytes = request_bytes;
  }

  [[nodiscard]] std::uint64_t answered() const { return reads.count() + writes.count() + failed; }
  /// True too of a source that could not be started.
  [[nodiscard]] bool done() const { return answered() == expected; }

  sim::Histogram reads;  ///< Those that succeeded, as are the writes.
  sim::Histogram writes;
  std::uint64_t failed = 0;  ///< Answered with poison or an error, or given up on.
  std::uint64_t data_errors = 0;
  std::uint64_t expected = 0;
  std::uint64_t bytes = kLineBytes;  ///< Of each request.
  std::size_t source = 0;            ///< Among the scenario's traffic.
  double line_wait_ns = 0;           ///< That CXL.mem requests spent behind others to their lines.
  Instant first_request;
  Instant last_completion;
  std::optional<WrongRead> first_wrong_read;
};

}  // namespace flitlab::traffic
