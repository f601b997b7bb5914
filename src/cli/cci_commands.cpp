#include "formats/cci_commands.h"

#include <memory>

#include "cli/command.h"

namespace flitlab::cli {

Command cci_commands_command() {
  const auto json = std::make_shared<bool>();
  return {"cci-commands",
          "Print the management commands that components serve, in Markdown",
          {{"--json", "", "Print one JSON document", json.get()}},
          [json] {
            return print(*json ? formats::cci_command_reference_json() : formats::cci_command_reference())
                .map([] { return Exit::kOk; });
          }};
}

}  // namespace flitlab::cli
