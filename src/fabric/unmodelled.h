#pragma once

#include <cstddef>
#include <optional>
#include <string>

#include "fabric/system.h"

namespace flitlab::fabric {

/// If a link on the way to one of the region's targets is up, but of a kind that we carry nothing over, says
/// which. The host's software can only see such a link as down.
std::optional<std::string> unmodelled_link(const System& system, const Description::Region& region);

}  // namespace flitlab::fabric
