#pragma once

#include <optional>

#include "base/time.h"
#include "link/arbmux/arbiter.h"
#include "link/arbmux/settings.h"
#include "link/power/config.h"

namespace flitlab::link {

/// One port's buffers and delays. A buffer left open is sized by the round trip, so that the link can run at
/// its wire limit.
struct Config {
  /// From the pins to the transaction layer and back, charged on reception. At most 1 ms.
  Duration latency = std::chrono::nanoseconds{10};
  Duration clock_crossing{};  ///< Between the clocks of the physical layer and the link layers, each way.
  std::optional<unsigned> credits;       ///< Receive buffers for each CXL.cachemem channel, 1 to 1023.
  std::optional<unsigned> retry_buffer;  ///< Flits in the 68B CXL.cachemem retry buffer, 23 to 255.
  /// Flits sent while waiting for RETRY.Ack, before asking again. None: 4096, or more on a long link.
  std::optional<unsigned> retry_timeout;
  arbmux::Arbiter::Policy arbitration = arbmux::Arbiter::Policy::kWeighted;
  unsigned io_weight = 0;  ///< Reset values of the ARB/MUX weight registers, 0 to 15.
  unsigned cachemem_weight = 0;
  arbmux::Settings arbmux;
  power::Config power;

  /// All that the port adds to a round trip.
  [[nodiscard]] Duration delay() const { return latency + 2 * clock_crossing; }
};

}  // namespace flitlab::link
