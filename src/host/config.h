#pragma once

#include "base/time.h"
#include "host/cache/config.h"
#include "host/io/config.h"

namespace flitlab::host {

struct Config {
  IoConfig io;
  CacheConfig cache;
  Duration mem_latency{};  ///< From a core to a root port and back, charged on each CXL.mem response.
  bool viral = false;      ///< The platform enables viral (CXL 2.0 §12.4).
};

}  // namespace flitlab::host
