#pragma once

#include <optional>

#include "check/both.h"
#include "check/findings.h"

namespace flitlab::check {

/// Follows each 68B CXL.cachemem flit with a bad CRC until a retry accounts for it (CXL 2.0 §4.2.8.5.1), so
/// that the flit itself is reported if none does.
class BadCrcs {
 public:
  explicit BadCrcs(Findings& findings) : findings_{findings} {}

  void handle_bad_crc(Direction way);
  void handle_retryable(Direction way) {
    if (first_[way] && ++flits_since_[way] > kLargestBuffer) [[unlikely]] {
      report(way, "it sent a bad CRC, and then more flits than a retry buffer holds");
    }
  }
  void handle_retry_ack(Direction way, bool viral);
  /// The partner has acknowledged a flit that cannot have reached it intact.
  void handle_acknowledged(Direction way) { report(way, "it sent a bad CRC, and no retry followed"); }
  /// What becomes of them is not seen.
  void abandon();

 private:
  static constexpr unsigned kLargestBuffer = 256;

  void report(Direction way, std::string detail);

  Findings& findings_;
  Both<std::optional<Findings::Mark>> first_;  // Since the port's last RETRY.Ack.
  Both<unsigned> flits_since_;
};

}  // namespace flitlab::check
