#pragma once

#include <vector>

#include "cli/command.h"

namespace flitlab::cli {

/// The program's table of commands, from which these two draw what they print.
std::vector<Command> all_commands();

Command man_command();
Command completion_command();

}  // namespace flitlab::cli
