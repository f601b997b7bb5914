#pragma once

#include <cstdint>

namespace flitlab::device {

/// The cache of a Type 1 or Type 2 device.
struct CacheConfig {
  std::uint64_t size = std::uint64_t{1} << 20U;
};

}  // namespace flitlab::device
