#pragma once

#include "fabric/description.h"
#include "formats/scenario/directory.h"
#include "formats/scenario/draft.h"

/// The steps from a Draft to a Description. Each needs those above it.
namespace flitlab::formats::scenario {

Expected<> resolve_links(const Draft& draft, Directory& directory, fabric::Description& description);
Expected<> resolve_faults(const Draft& draft, fabric::Description& description);
Expected<> resolve_regions_and_traffic(const Draft& draft, const Directory& directory,
                                       fabric::Description& description);

}  // namespace flitlab::formats::scenario
