#include "cli/command.h"

namespace flitlab::cli {

Command init_command() {
  return {"init", "", {}, []() -> Expected<Exit> { return fail("flitlab init", "is not built yet"); }};
}

}  // namespace flitlab::cli
