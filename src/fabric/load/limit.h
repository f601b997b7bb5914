#pragma once

#include <cstddef>
#include <optional>
#include <span>

#include "fabric/load/load.h"
#include "fabric/results.h"

namespace flitlab::fabric::load {

/// What has kept a source from going faster, by the load so far (docs/views.md). None if no request of its
/// has succeeded. `routes` are those of all sources.
std::optional<Results::Limit> limit_of(const System& system, std::size_t traffic, const Load& load,
                                       std::span<const Route> routes);

}  // namespace flitlab::fabric::load
