#pragma once

#include "fabric/topology.h"
#include "formats/scenario/draft.h"

// The keys that concern CXL.cache. Each set is included in the keys of its part.

namespace flitlab::formats::scenario {

Keys<host::CacheConfig> host_cache_keys();
Keys<sw::CacheConfig> switch_cache_keys();
Keys<device::CacheConfig> device_cache_keys();
Keys<traffic::CacheConfig> traffic_cache_keys();

/// Refuses what is sound key by key, but not as a whole. The description is complete by now, and its hosts,
/// switches and traffic are in the order of the draft's.
Expected<> check_cache(const Draft& draft, const fabric::Description& description,
                       const fabric::Topology& topology);

}  // namespace flitlab::formats::scenario
