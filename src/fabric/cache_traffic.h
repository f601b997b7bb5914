#pragma once

#include <cstddef>

#include "fabric/system.h"

namespace flitlab::fabric {

/// After enumeration, ahead of every source.
inline void prepare_caches(System& /*system*/) {}
/// An Error says why the source cannot start.
inline Expected<> start_cache_traffic(System& /*system*/, std::size_t /*traffic*/) { return {}; }

}  // namespace flitlab::fabric
