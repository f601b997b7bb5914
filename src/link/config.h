#pragma once

#include "base/time.h"

namespace flitlab::link {

/// One port's buffers and delays. The defaults let an x16 link at 32 GT/s run at its wire limit.
struct Config {
  /// From the pins to the transaction layer and back, charged on reception. At most 1 ms.
  Duration latency = std::chrono::nanoseconds{10};
  unsigned credits = 128;       ///< Receive buffers for each CXL.cachemem channel, 1 to 1023.
  unsigned retry_buffer = 128;  ///< Flits in the CXL.cachemem retry buffer, 23 to 255.
  unsigned retry_timeout = 4096;  ///< Flits sent while waiting for RETRY.Ack, before asking again.
  unsigned io_weight = 0;       ///< Reset values of the ARB/MUX weight registers, 0 to 15.
  unsigned cachemem_weight = 0;
};

}  // namespace flitlab::link
