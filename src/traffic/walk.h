#pragma once

#include <cstdint>
#include <functional>

#include "base/random.h"
#include "traffic/config.h"

namespace flitlab::traffic {

/// Each call gives the place of the next access.
using Walk = std::function<std::uint64_t()>;

/// The config's pattern over `places` places of `bytes` each. Empty for the random one, which needs no state.
Walk walk_of(const Config& config, std::uint64_t places, std::uint64_t bytes, const Random& random);

}  // namespace flitlab::traffic
