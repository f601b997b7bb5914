#pragma once

#include <cstdint>
#include <optional>

#include "check/both.h"
#include "check/findings.h"
#include "check/mode.h"
#include "wire/ordered_set.h"

namespace flitlab::check {

/// Judges alternate protocol negotiation (CXL 3.1 §6.4.1), and tells what it chose. A port answers for what
/// it sent, given what reached it.
class Negotiation {
 public:
  explicit Negotiation(Findings& findings) : findings_{findings} {}

  void handle_sent(Direction way, const wire::TrainingSet& set);
  void handle_arrived(Direction way, const wire::TrainingSet& set);
  /// A port's data stream begins. Returns the mode, if it is the Downstream Port's or the Upstream Port's
  /// first since Polling.
  std::optional<Mode> conclude(Direction way);

 private:
  /// What a port has said since Polling.Active.
  struct Said {
    std::optional<wire::TrainingSet> polling;
    std::uint32_t offered = 0;
    std::optional<std::uint32_t> enabled;  // None: PCIe, without negotiation.
  };
  struct Port {
    Said sent;
    Said heard;  // By its partner.
    bool probed = false;
    bool concluded = true;
    bool echoed = false;          // Its enables have come back.
    std::uint32_t ever_sent = 0;  // Bits of symbols 12 to 14.
    std::uint32_t blamed = 0;     // Those that a retimer has been reported for.
  };

  static void note(Said& said, const wire::TrainingSet& set);
  void hear(Direction way, const wire::TrainingSet& set);
  void judge_enables(Direction way, std::uint32_t enabled);
  [[nodiscard]] bool flit_mode(Direction way) const;

  Findings& findings_;
  Both<Port> ports_;
};

}  // namespace flitlab::check
