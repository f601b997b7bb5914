#include <memory>

#include "cli/command.h"
#include "formats/rules.h"
#include "formats/scenario.h"

namespace flitlab::cli {
namespace {

Command reference(const char* name, const char* help, std::string (*markdown)(), std::string (*json)()) {
  const auto as_json = std::make_shared<bool>();
  return {name, help, {{"--json", "", "Print one JSON document", as_json.get()}}, [=] {
            return print(*as_json ? json() : markdown()).map([] { return Exit::kOk; });
          }};
}

}  // namespace

Command keys_command() {
  return reference("keys", "Print the scenario reference, in Markdown", formats::scenario_reference,
                   formats::scenario_reference_json);
}

Command rules_command() {
  return reference("rules", "Print the rules that a violation can name, in Markdown", formats::rule_reference,
                   formats::rule_reference_json);
}

}  // namespace flitlab::cli
