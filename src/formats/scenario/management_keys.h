#pragma once

#include "formats/scenario/draft.h"

// The keys of command interfaces.

namespace flitlab::formats::scenario {

Keys<mgmt::Config> cci_keys();
Keys<sw::MgmtConfig> switch_management_keys();
Keys<device::MgmtConfig> device_management_keys();
/// Also gives each switch that has no `eid` a free one.
Expected<> check_management(const Draft& draft, fabric::Description& description);

}  // namespace flitlab::formats::scenario
