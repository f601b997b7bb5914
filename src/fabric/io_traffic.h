#pragma once

#include <cstddef>
#include <cstdint>

#include "base/error.h"
#include "fabric/description.h"
#include "fabric/topology.h"

namespace flitlab::fabric {

class System;

/// Whose memory a CXL.io source reaches. Its `from` is a host with a `to`, or a device that is bound.
Description::Agent io_target(const Description::Traffic& traffic, const Topology& topology);
/// The bytes of that memory that it has to itself.
std::uint64_t io_footprint(const Description::Traffic& traffic);

/// After enumeration. An Error says why the source cannot start.
Expected<> start_io_traffic(System& system, std::size_t traffic);

}  // namespace flitlab::fabric
