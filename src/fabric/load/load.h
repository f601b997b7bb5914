#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "base/time.h"
#include "fabric/load/route.h"

namespace flitlab::fabric::load {

/// How hard each part was pressed, from the start of the traffic on. `busy` is exact, and waits are sampled.
struct Load {
  struct Wait {
    double share = 0;     ///< Of the time, in which something waited.
    double requests = 0;  ///< The mean number that waited.
  };
  /// Why a queue did not move.
  enum Cause : std::uint8_t {
    kWire,  ///< It held more than the next two flits could take.
    kCredits,
    kRetryBuffer,
    kInactive,
    kBackpressure,  ///< It had no credits because the receiver could not pass on what it held.
    kCauses,
  };

  struct Port {
    double busy = 0;
    std::uint64_t replays = 0;
    std::array<std::array<Wait, kCauses>, kQueues> waits{};
  };
  struct Device {
    double busy = 0;  ///< Its media.
    Wait media;
    Wait queue;
    Wait qos;
  };

  Duration span{};
  std::vector<Port> ports;  ///< By PortId.
  std::vector<Device> devices;
  std::vector<Wait> walks;  ///< By switch.
};

}  // namespace flitlab::fabric::load
