#pragma once

#include "cli/command.h"
#include "fabric/results.h"
#include "fabric/simulation.h"
#include "formats/traces.h"

namespace flitlab::cli {

/// `--check`, for the commands that run a scenario.
struct CheckOption {
  Argument argument();
  /// Runs `simulation` from its start, with a checker on each link if the option was given. What they saw is
  /// added to `traces`.
  fabric::Results drive(fabric::Simulation& simulation, formats::Traces& traces) const;

  bool wanted = false;
};

}  // namespace flitlab::cli
