#pragma once

#include "fabric/description.h"
#include "fabric/topology.h"
#include "formats/scenario/directory.h"
#include "formats/scenario/draft.h"

/// The steps from a Draft to a Description. Each needs those above it.
namespace flitlab::formats::scenario {

Expected<> resolve_links(const Draft& draft, Directory& directory, fabric::Description& description);
Expected<> resolve_faults(const Draft& draft, fabric::Description& description);
/// Also binds the hosts' devices, and gives each region's plan.
Expected<std::vector<host::RegionPlan>> resolve_regions(const Draft& draft, const Directory& directory,
                                                        fabric::Description& description,
                                                        fabric::Topology& topology);
Expected<> resolve_traffic(const Draft& draft, const Directory& directory,
                           const std::vector<host::RegionPlan>& plans, fabric::Description& description);

/// The devices or logical devices that "mem", "mem0", "mem.1" or "mem0.1" stands for.
Expected<std::vector<fabric::Description::Target>> find_targets(const Reference& reference,
                                                                const Directory& directory,
                                                                const fabric::Description& description);
/// For a region whose targets are known.
Expected<> resolve_mrds(const Named<Draft::Region>& draft, const Directory& directory,
                        const fabric::Description& description, fabric::Description::Region& region);

}  // namespace flitlab::formats::scenario
