#pragma once

#include "cli/command.h"

namespace flitlab::cli {

Command verify_random_command();

}  // namespace flitlab::cli
