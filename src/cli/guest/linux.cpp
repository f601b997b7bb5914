#include "cli/command.h"

namespace flitlab::cli {

Command linux_command() {
  return {"linux", "", {}, []() -> Expected<Exit> { return fail("flitlab linux", "is not built yet"); }};
}

}  // namespace flitlab::cli
