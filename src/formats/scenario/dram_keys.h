#pragma once

#include "device/config.h"
#include "formats/scenario/key.h"

namespace flitlab::formats::scenario {

Keys<device::DramConfig> dram_keys();
/// Refuses keys that would have no effect, and a refresh that leaves no time.
Expected<> check_dram(const Node& table, const device::Config& config);

}  // namespace flitlab::formats::scenario
