#pragma once

#include "cli/command.h"

namespace flitlab::cli {

Command verify_random_command();
Command verify_compliance_command();

}  // namespace flitlab::cli
