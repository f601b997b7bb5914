#pragma once

#include "host/cache/config.h"
#include "host/io/config.h"

namespace flitlab::host {

struct Config {
  IoConfig io;
  CacheConfig cache;
};

}  // namespace flitlab::host
