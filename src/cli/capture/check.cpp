#include "cli/command.h"

namespace flitlab::cli {

Command check_command() {
  return {"check", "", {}, []() -> Expected<Exit> { return fail("flitlab check", "is not built yet"); }};
}

}  // namespace flitlab::cli
