#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "fabric/description.h"
#include "host/region_plan.h"

namespace flitlab::fabric {

/// What the host's firmware is asked to set up: one request for each of its regions, in order. The links must
/// form a forest, and each target must lie under the host.
std::vector<host::RegionRequest> region_requests(const Description& description, std::size_t host);

/// From its host down to the device, which must lie under one.
std::vector<std::size_t> links_to(const Description& description, std::size_t device);

/// The name of the part at one end of a link.
const std::string& name_of(const Description& description, const Description::End& end);

}  // namespace flitlab::fabric
