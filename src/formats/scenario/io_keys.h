#pragma once

#include "fabric/topology.h"
#include "formats/scenario/draft.h"

// The keys that concern CXL.io. Each set is included in the keys of its part.

namespace flitlab::formats::scenario {

Keys<host::IoConfig> host_io_keys();
Keys<sw::IoConfig> switch_io_keys();
Keys<device::IoConfig> device_io_keys();
Keys<traffic::IoConfig> traffic_io_keys();

/// Refuses what is sound key by key, but not as a whole. The description is complete by now, and its hosts,
/// switches and traffic are in the order of the draft's.
Expected<> check_io(const Draft& draft, const fabric::Description& description,
                    const fabric::Topology& topology);

}  // namespace flitlab::formats::scenario
