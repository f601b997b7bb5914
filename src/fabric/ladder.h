#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "base/ids.h"
#include "base/time.h"
#include "fabric/description.h"
#include "wire/decoded.h"

namespace flitlab::fabric {

/// What the two ends of one link did, in the order of time. A step knows no layer, so any layer can add its
/// own.
struct Ladder {
  enum class Side : std::uint8_t { kDsp, kUsp, kBetween };
  enum class Kind : std::uint8_t {
    kState,    ///< The port entered `name`, because of `note`.
    kSend,     ///< It sent `count` of `name`.
    kReceive,  ///< What arrives is not what the partner sent.
    kFault,
    kViolation,
    kRepeat,  ///< The steps above come `count` times more.
    kRemark,  ///< Anything else that a port did or decided.
  };
  struct Step {
    Instant at;
    Side side = Side::kBetween;
    Kind kind = Kind::kState;
    std::string name;
    std::string note;
    std::vector<wire::Decoded> fields;
    std::uint64_t count = 0;  ///< 0: not counted, or still going on.
  };

  std::string link;
  std::string dsp;
  std::string usp;
  std::vector<Step> steps;
  std::uint64_t left_out = 0;  ///< Steps past the limit.
  bool by_line = false;        ///< Of a capture without times: each `at` counts lines.
};

/// Gathers steps while a run goes on. ladder_sources.h has what feeds it.
class LadderRecorder {
 public:
  static constexpr std::size_t kMaxSteps = 20'000;  ///< For each link.

  explicit LadderRecorder(const Description& description);
  /// Of one link, whose ports are 0 and 1. `ladder` has its names.
  explicit LadderRecorder(Ladder ladder) : ladders_{std::move(ladder)}, runs_(2) {}

  /// A step of `port`, whose side it is given.
  void add(PortId port, Ladder::Step step);
  /// A step of the link that `port` is on.
  void add_between(PortId port, Ladder::Step step);
  /// The port sends `step` over and over until its next run begins. It is counted if it has a `period`.
  void begin_run(PortId port, Ladder::Step step, std::optional<Duration> period);
  /// For a run without a period: one more has been sent.
  void count_in_run(PortId port);

  /// One for each link, sorted, and with sequences that repeat folded.
  [[nodiscard]] std::vector<Ladder> ladders() const;

 private:
  struct Run {
    std::size_t step = 0;
    std::optional<Duration> period;
  };

  std::vector<Ladder> ladders_;
  std::vector<std::optional<Run>> runs_;  // By port.
};

/// Puts one kRepeat in place of each stretch that only repeats the steps before it, times and counts apart.
std::vector<Ladder::Step> fold_repeats(const std::vector<Ladder::Step>& steps, bool by_line = false);

}  // namespace flitlab::fabric
