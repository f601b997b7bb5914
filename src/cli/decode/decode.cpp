#include "cli/command.h"

namespace flitlab::cli {

Command decode_command() {
  return {"decode", "", {}, []() -> Expected<Exit> { return fail("flitlab decode", "is not built yet"); }};
}

}  // namespace flitlab::cli
