#pragma once

#include <array>
#include <optional>

#include "link/external/end.h"
#include "verify/testbench/shadow.h"

namespace flitlab::testbench {

/// Holds the caller's ARB/MUX to the standard, and reports its first breach as a violation.
class Scoreboard {
 public:
  /// `latency` is the longest that the design takes from an input to its effect.
  Scoreboard(link::Context context, PortId port, Duration latency);

  void handle(const external::Item& item, external::End::Flow flow);

 private:
  void handle_almp(const external::Flit& flit, external::End::Flow flow);
  Shadow& stir(wire::VlsmId layer);
  void look();
  void report(const std::optional<Shadow::Breach>& breach);

  events::Stream& events_;
  PortId port_;
  Duration latency_;
  std::array<Shadow, 2> shadows_;
  std::array<Instant, 2> quiet_at_{kNever, kNever};
  bool breached_ = false;
  sim::Timer timer_;
};

}  // namespace flitlab::testbench
