#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "link/phy/channel.h"

namespace flitlab::phy {

/// One sentence for each thing that fell short of an offer, naming who withheld what. For a link that is
/// down: the state, the timeout and the cause. Last, the faults that never fired or had no effect.
std::vector<std::string> explain(const Channel& channel, std::string_view dsp_name,
                                 std::string_view usp_name);

}  // namespace flitlab::phy
