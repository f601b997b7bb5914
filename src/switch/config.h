#pragma once

#include <cstdint>

#include "base/time.h"

namespace flitlab::sw {

struct Config {
  std::uint8_t eid = 8;                                 ///< Its MCTP endpoint ID.
  Duration mem_latency = std::chrono::nanoseconds{12};  ///< Through the CXL.mem pipeline, ports excluded.
  unsigned egress_queue = 128;                          ///< Messages for each egress port and channel.
};

}  // namespace flitlab::sw
