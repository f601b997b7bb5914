#include "formats/rules.h"

#include "cli/command.h"

namespace flitlab::cli {

Command rules_command() {
  return {"rules", "Print the rules that a violation can name, in Markdown", {}, [] {
            return print(formats::rule_reference()).map([] { return Exit::kOk; });
          }};
}

}  // namespace flitlab::cli
