#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <memory>
#include <optional>
#include <span>
#include <string>

#include "base/error.h"
#include "verify/coverage/ledger.h"
#include "verify/testbench/harness.h"

namespace flitlab::fabric {
class Simulation;
}

namespace flitlab::testbench {

/// What a testbench talks to: one scenario, or a series of compliance tests. The caller has the clock.
class Session {
 public:
  enum class Verdict : std::uint8_t { kRunning, kPassed, kFailed };

  Session() = default;
  Session(const Session&) = delete;
  Session(Session&&) = delete;
  Session& operator=(const Session&) = delete;
  Session& operator=(Session&&) = delete;
  virtual ~Session() = default;

  [[nodiscard]] virtual std::size_t ends() const = 0;
  virtual std::optional<external::Refusal> send(std::size_t end, const external::Item& item) = 0;
  /// The caller empties it.
  virtual std::deque<external::Item>& arrivals(std::size_t end) = 0;

  [[nodiscard]] virtual Instant now() const = 0;
  /// Lets time pass until an end has an arrival, which is true, or else until `limit`. With kNever, time
  /// stops at the last event.
  virtual bool wait(Instant limit) = 0;

  virtual Verdict verdict() = 0;
  /// What was checked, and what went wrong with the ladder that led there.
  virtual std::string verdict_text() = 0;
  virtual std::string ladder_text() = 0;
  /// None unless these are compliance tests.
  [[nodiscard]] virtual std::optional<std::string> junit() const { return std::nullopt; }
  virtual coverage::Ledger coverage() = 0;
};

/// Before the simulation's first step. The attachments have been admitted.
std::unique_ptr<Session> open_scenario(fabric::Simulation& simulation, fabric::Checkers& checkers,
                                       std::span<const Attachment> attachments);

/// Tests of §14.5, all if `numbers` is empty, with the caller's ARB/MUX as the one end.
Expected<std::unique_ptr<Session>> open_compliance(std::span<const std::string> numbers, Direction way,
                                                   Duration latency);

}  // namespace flitlab::testbench
