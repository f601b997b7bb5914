#include "cli/command.h"

namespace flitlab::cli {

Command fm_command() { return {.name = "fm"}; }

}  // namespace flitlab::cli
