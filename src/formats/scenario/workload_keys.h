#pragma once

#include <span>
#include <string>

#include "formats/scenario/draft.h"
#include "host/region_plan.h"

namespace flitlab::formats::scenario {

Keys<workload::Options> trace_keys();

/// Refuses the keys that do not go with the source's pattern, and gives a pointer chase its one chain.
Expected<> resolve_pattern(const Node& table, fabric::Description::Traffic& traffic);
/// Reads the trace, if the source has one, for the number of its requests. The region must be known.
Expected<> resolve_trace(const Named<Draft::Traffic>& named, const std::string& scenario_file,
                         std::span<const host::RegionPlan> plans, fabric::Description::Traffic& traffic);

}  // namespace flitlab::formats::scenario
