#pragma once

#include "cli/command.h"
#include "verify/random/options.h"

namespace flitlab::cli {

/// The options that narrow what a seed picks.
std::vector<Argument> constraint_arguments(stimulus::Options& options);

Command verify_random_command();
Command verify_compliance_command();
Command verify_accuracy_command();

}  // namespace flitlab::cli
