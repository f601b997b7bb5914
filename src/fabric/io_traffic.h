#pragma once

#include <cstddef>

#include "fabric/system.h"

namespace flitlab::fabric {

/// After enumeration. An Error says why the source cannot start.
inline Expected<> start_io_traffic(System& /*system*/, std::size_t /*traffic*/) { return {}; }

}  // namespace flitlab::fabric
