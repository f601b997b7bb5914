#pragma once

#include "formats/scenario/draft.h"

// The keys that concern CXL.mem.

namespace flitlab::formats::scenario {

Keys<sw::MemConfig> switch_mem_keys();
Keys<Draft::Region> region_keys();

}  // namespace flitlab::formats::scenario
