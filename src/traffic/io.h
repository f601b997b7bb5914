#pragma once

#include <cstdint>

namespace flitlab::traffic {

/// What a source of CXL.io traffic has beyond Config.
struct IoConfig {
  static constexpr std::uint64_t kDefaultFootprint = 1U << 20U;

  unsigned payload = 256;  ///< Bytes in each request: a power of two from 4 to 4096.
};

}  // namespace flitlab::traffic
