#include "formats/scenario/io_keys.h"

namespace flitlab::formats::scenario {

Keys<host::IoConfig> host_io_keys() { return {}; }
Keys<sw::IoConfig> switch_io_keys() { return {}; }
Keys<device::IoConfig> device_io_keys() { return {}; }
Keys<traffic::IoConfig> traffic_io_keys() { return {}; }

Expected<> check_io(const Draft& /*draft*/, const fabric::Description& /*description*/,
                    const fabric::Topology& /*topology*/) {
  return {};
}

}  // namespace flitlab::formats::scenario
