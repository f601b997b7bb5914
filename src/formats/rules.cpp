#include "formats/rules.h"

#include <fmt/core.h>

#include "base/rules/catalogue.h"

namespace flitlab::formats {

std::string rule_reference() {
  std::string text = R"(# Rules

<!-- Written by `./dev docs` from src/base/rules/. Edit those. -->

A port that sees its partner break one of these reports a violation with the rule's id, and the run goes on. An id never
changes.
)";
  for (const auto& [title, rules] : rules::kCatalogue) {
    text += fmt::format("\n## {}\n\n| Id | Clause | What must hold |\n|---|---|---|\n", title);
    for (const Rule* rule : rules)
      text += fmt::format("| `{}` | {} | {} |\n", rule->id, rule->clause, rule->text);
  }
  return text;
}

}  // namespace flitlab::formats
