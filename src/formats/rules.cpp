#include "formats/rules.h"

#include <fmt/core.h>

#include "base/rules/catalogue.h"
#include "check/judged.h"

namespace flitlab::formats {

std::string rule_reference() {
  std::string text = R"(# Rules

<!-- Written by `./dev docs` from src/base/rules/. Edit those. -->

A port that sees its partner break one of these reports a violation with the rule's id, and the run goes on. An id never
changes. The last column marks the rules that the [checker](checker.md) judges when `--check` is given.
)";
  for (const auto& [title, rules] : rules::kCatalogue) {
    text += fmt::format("\n## {}\n\n| Id | Clause | What must hold | Checker |\n|---|---|---|---|\n", title);
    for (const Rule* rule : rules)
      text += fmt::format("| `{}` | {} | {} | {} |\n", rule->id, rule->clause, rule->text,
                          check::judges(*rule) ? "yes" : "");
  }
  return text;
}

}  // namespace flitlab::formats
