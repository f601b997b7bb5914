#pragma once

#include "base/error.h"
#include "device/config.h"
#include "formats/scenario/document.h"

namespace flitlab::formats::scenario {

/// Refuses the keys of management in the table of a device that has none.
Expected<> check_device_management(const Node& table, const device::Config& config);

}  // namespace flitlab::formats::scenario
