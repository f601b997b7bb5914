#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/error.h"
#include "fabric/checkers.h"
#include "fabric/ladder.h"
#include "fabric/results.h"
#include "link/external/end.h"
#include "verify/coverage/monitor.h"
#include "verify/testbench/narrator.h"
#include "verify/testbench/scoreboard.h"

namespace flitlab::testbench {

/// An end that the caller takes over.
struct Attachment {
  std::size_t link = 0;
  Direction way{};  ///< In which it sends.
  link::Port::External part = link::Port::External::kAll;
  /// The longest that the caller's ARB/MUX takes to react. Zero: it reports no states, and has no scoreboard.
  Duration latency{};
};

/// An Error says what is wrong with its latency.
Expected<> admit(const Attachment& attachment);
/// That, or why the scenario has no room for it beside the `others`.
Expected<> admit(const fabric::Description& description, const Attachment& attachment,
                 std::span<const Attachment> others);

/// A system's external ends, with coverage and a ladder on every link.
class Harness {
 public:
  /// Before the system's first step. It must not be stepped once the harness is gone. Each attachment has
  /// been admitted.
  Harness(fabric::System& system, fabric::Checkers& checkers, std::span<const Attachment> attachments);
  Harness(const Harness&) = delete;
  Harness(Harness&&) = delete;
  Harness& operator=(const Harness&) = delete;
  Harness& operator=(Harness&&) = delete;
  ~Harness() = default;

  /// In the order of the attachments.
  [[nodiscard]] external::End& end(std::size_t index) { return *ends_[index]; }
  [[nodiscard]] bool has_arrivals() const;
  /// When an item last passed, to the caller or from it.
  [[nodiscard]] Instant last_item() const { return last_item_; }

  [[nodiscard]] const std::optional<events::Violation>& first_violation() const { return first_violation_; }
  /// Has the checkers judge the signals that have begun by now.
  void flush() { checkers_.finish(); }
  /// How much each checker has seen.
  [[nodiscard]] std::string tally_text() const;
  /// The first violation's rule and message. Empty if there is none.
  [[nodiscard]] std::string violation_text() const;
  /// The last steps ahead of the first violation or, with none, of each link that has an external end.
  [[nodiscard]] std::string last_steps_text() const;
  [[nodiscard]] std::string ladders_text() const;
  [[nodiscard]] const coverage::Hits& hits() { return monitor_->finish(); }

 private:
  void record(bool training);
  void attach(const Attachment& attachment);

  fabric::System& system_;
  fabric::Checkers& checkers_;
  fabric::LadderRecorder recorder_;
  std::vector<std::unique_ptr<external::End>> ends_;
  std::deque<Scoreboard> scoreboards_;
  std::deque<Narrator> narrators_;
  std::optional<coverage::Monitor> monitor_;

  std::optional<events::Violation> first_violation_;
  std::uint64_t almps_ = 0;
  Instant last_item_;
};

}  // namespace flitlab::testbench
