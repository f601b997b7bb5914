#pragma once

#include <string>
#include <vector>

#include "events/stream.h"
#include "fabric/results.h"
#include "fabric/system.h"

// Reads results off a system, at any point of its run.

namespace flitlab::fabric {

Results::Link gather_link(const System& system, std::size_t link);
/// With `final`, a request that has not been answered never will be.
Results::Traffic gather_traffic(const System& system, std::size_t traffic, bool final);
/// The hosts, switches and devices, with their problems and deviations.
void gather_parts(const System& system, Results& results);
Results::Violation describe(const System& system, const events::Violation& violation);

/// A sentence for each region that enumeration could not set up.
std::vector<std::string> failed_regions(const System& system);
/// The first of each CXL.mem source.
std::vector<std::string> wrong_reads(const System& system);
std::vector<std::string> viral_links(const System& system);
/// Those that went down more often than a port had ordered.
std::vector<std::string> lost_links(const System& system);
/// A sentence for each queue that cannot move.
std::vector<std::string> waits(const System& system);

}  // namespace flitlab::fabric
