#pragma once

#include "fabric/simulation.h"

namespace flitlab::cli {

/// Runs to the end or to the first Ctrl-C, with a progress line if standard error is a terminal.
fabric::Results drive(fabric::Simulation& simulation);

}  // namespace flitlab::cli
