#include "cli/command.h"

namespace flitlab::cli {

Command cci_commands_command() { return {.name = "cci-commands"}; }

}  // namespace flitlab::cli
