#include "formats/scenario/cache_keys.h"

namespace flitlab::formats::scenario {

Keys<host::CacheConfig> host_cache_keys() { return {}; }
Keys<sw::CacheConfig> switch_cache_keys() { return {}; }
Keys<device::CacheConfig> device_cache_keys() { return {}; }
Keys<traffic::CacheConfig> traffic_cache_keys() { return {}; }

Expected<> check_cache(const Draft& /*draft*/, const fabric::Description& /*description*/,
                       const fabric::Topology& /*topology*/) {
  return {};
}

}  // namespace flitlab::formats::scenario
