#include "cli/command.h"

namespace flitlab::cli {

Command verify_command() { return {.name = "verify"}; }

}  // namespace flitlab::cli
