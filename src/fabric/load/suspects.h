#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "fabric/load/load.h"
#include "fabric/results.h"

namespace flitlab::fabric::load {

/// A place where requests wait for a cause of its own, and not because of what lies beyond it.
struct Suspect {
  Results::Limit limit;
  double pressure = 0;     ///< The share of the time in which it had more work than it could do.
  bool saturated = false;  ///< It lets through all that it can.
  double held = 0;         ///< The share of the requests in flight through it that waited there.
};

/// The mean number of a source's requests in flight, by Little's law.
double in_flight(const System& system, std::size_t traffic, Duration span);

/// Those on `route`. `routes` are those of all sources.
std::vector<Suspect> suspects_on(const Route& route, const System& system, const Load& load,
                                 std::span<const Route> routes);

}  // namespace flitlab::fabric::load
