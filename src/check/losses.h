#pragma once

#include <chrono>
#include <cstdint>

#include "check/findings.h"

namespace flitlab::check {

/// Tells whether a request without an answer is surely still in flight. A reset or a timeout beyond this link
/// ends one without a trace, and its tag is then free. So a request counts only until the next configuration
/// write, which may be a reset, and for the shortest completion timeout (PCIe 6.2 §2.8).
class Losses {
 public:
  /// When something was sent. The default is long ago.
  struct Stamp {
    Instant at;
    std::uint64_t era = 0;
    std::uint64_t line = 0;
  };

  explicit Losses(const Findings& findings) : findings_{findings} {}

  void handle_configuration_write() { ++era_; }
  [[nodiscard]] std::uint64_t era() const { return era_; }
  [[nodiscard]] Stamp stamp() const { return {findings_.now(), era_, findings_.mark().line}; }
  [[nodiscard]] bool in_flight(Stamp sent) const {
    return sent.era == era_ && findings_.now() - sent.at < kShortestTimeout;
  }

 private:
  static constexpr Duration kShortestTimeout = std::chrono::microseconds{50};

  const Findings& findings_;
  std::uint64_t era_ = 1;
};

}  // namespace flitlab::check
