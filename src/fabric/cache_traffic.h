#pragma once

#include <cstddef>

#include "fabric/system.h"

namespace flitlab::fabric {

/// After enumeration, ahead of every source. It builds the CXL.cache side of each host that has such traffic,
/// and of the switches and devices whose caches that host has enabled.
void prepare_caches(System& system);
/// An Error says why the source cannot start.
Expected<> start_cache_traffic(System& system, std::size_t traffic);

/// The host that `agent` is, or is bound to.
std::optional<std::size_t> home_of(const Topology& topology, Description::Agent agent);
/// Some switch on the way to the device has `coherency = "switch"`.
bool is_behind_engine(const Description& description, const Topology& topology, std::size_t device);

}  // namespace flitlab::fabric
