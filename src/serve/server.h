#pragma once

#include <chrono>
#include <cstdint>
#include <vector>

#include "fabric/simulation.h"
#include "serve/address.h"

namespace flitlab::serve {

struct Options {
  std::vector<Address> addresses;
  /// For which a background command goes on running after its work is done.
  std::chrono::nanoseconds background_time{};
};

enum class Ending : std::uint8_t { kSignal, kOutOfTime };

/// Runs `simulation` to its end, and then serves outside managers until SIGINT or SIGTERM, which it leaves
/// blocked. It logs to standard error. Afterwards the simulation may be read, but not advanced.
Expected<Ending> run_server(fabric::Simulation& simulation, const Options& options);

}  // namespace flitlab::serve
