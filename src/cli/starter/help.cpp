#include "cli/starter/help.h"

#include <fmt/format.h>

#include <memory>
#include <nlohmann/json.hpp>

#include "base/embedded.h"

namespace flitlab::cli {
namespace {

bool is_option(const Argument& argument) { return argument.name.starts_with('-'); }

/// A line of text, as roff must have it.
std::string roff(std::string_view text) {
  std::string escaped = "\\&";
  for (const char c : text)
    escaped += c == '-' ? "\\-" : c == '\\' ? "\\e" : c == '\n' ? " " : std::string{c};
  return escaped;
}

void add_sections(std::string& page, const std::vector<Command>& commands, const std::string& above) {
  for (const Command& command : commands) {
    const std::string words = above + ' ' + command.name;
    std::string usage = words;
    std::string list;
    for (const Argument& argument : command.arguments) {
      const std::string value = argument.value_name.empty() ? "" : ' ' + argument.value_name;
      const std::string form = is_option(argument) ? argument.name + value : argument.value_name;
      if (argument.required || !is_option(argument))
        usage += argument.required ? ' ' + form : " [" + form + ']';
      list += fmt::format(".TP\n\\fB{}\\fR\n{}\n", roff(form), roff(argument.help));
    }
    if (!command.subcommands.empty()) usage += " COMMAND";
    page += fmt::format(".SS\n{}\n{}\n{}", roff(usage), roff(command.help), list);
    add_sections(page, command.subcommands, words);
  }
}

std::string man_page() {
  std::string sections;
  add_sections(sections, all_commands(), "flitlab");
  return fmt::format(fmt::runtime(embedded_file("cli/starter/embedded/flitlab.1.in")),
                     fmt::arg("version", FLITLAB_VERSION), fmt::arg("commands", sections));
}

/// A case for each command. A subcommand takes the options of the commands above it too.
void add_cases(std::string& cases, const std::string& words, const Command& command, std::string flags,
               std::string options) {
  for (const Argument& argument : command.arguments) {
    if (is_option(argument))
      (std::holds_alternative<bool*>(argument.target) ? flags : options) += ' ' + argument.name;
  }
  std::string names;
  for (const Command& below : command.subcommands) names += ' ' + below.name;
  cases += fmt::format("    '{}') commands='{}' flags='{}' options='{}' ;;\n", words, names, flags, options);
  if (words == "flitlab") flags = "--help";
  for (const Command& below : command.subcommands)
    add_cases(cases, words + ' ' + below.name, below, flags, options);
}

std::string completion_script() {
  std::string cases;
  add_cases(cases, "flitlab", {.subcommands = all_commands()}, "--help --version", "");
  return fmt::format(
      "# Completes flitlab's commands and options in bash.\n\n_flitlab_table() {{\n  case $1 in\n{}  "
      "esac\n}}\n\n{}",
      cases, embedded_file("cli/starter/embedded/completion.bash"));
}

Command printer_of(std::string name, std::string help, std::string (*make)()) {
  const auto json = std::make_shared<bool>(false);
  return {std::move(name),
          std::move(help),
          {{"--json", "", "Print one JSON document", json.get()}},
          [json, make] {
            const std::string text = make();
            return print(*json ? nlohmann::ordered_json{{"format", 1}, {"text", text}}.dump(2) + '\n' : text)
                .map([] { return Exit::kOk; });
          }};
}

}  // namespace

Command man_command() { return printer_of("man", "Print the manual page, for `man -l -`", man_page); }

Command completion_command() {
  return printer_of("completion", "Print the script that completes commands and options in bash",
                    completion_script);
}

}  // namespace flitlab::cli
