#pragma once

#include "host/cache/config.h"
#include "host/io/config.h"

namespace flitlab::host {

struct Config {
  IoConfig io;
  CacheConfig cache;
  bool viral = false;  ///< The platform enables viral (CXL 2.0 §12.4).
};

}  // namespace flitlab::host
