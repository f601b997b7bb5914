#include "cli/command.h"

namespace flitlab::cli {

Command serve_command() { return {.name = "serve"}; }

}  // namespace flitlab::cli
