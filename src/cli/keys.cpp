#include "cli/command.h"
#include "formats/scenario.h"

namespace flitlab::cli {

Command keys_command() {
  return {"keys", "Print the scenario reference, in Markdown", {}, [] {
            return print(formats::scenario_reference()).map([] { return Exit::kOk; });
          }};
}

}  // namespace flitlab::cli
