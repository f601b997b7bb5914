#pragma once

#include <cstddef>

#include "fabric/system.h"

namespace flitlab::fabric {

/// Gives the switches the MRDs of each region that enumeration has set up, as a fabric manager would.
void load_mrds(System& system);
/// Does nothing if the source's region could not be set up.
void start_mem_traffic(System& system, std::size_t traffic);

}  // namespace flitlab::fabric
