#include <fmt/core.h>

#include <CLI/CLI.hpp>

#include "base/ids.h"
#include "cli/command.h"
#include "cli/starter/help.h"
#include "formats/text.h"

namespace flitlab::cli {
namespace {

void declare(CLI::App& app, const Argument& argument) {
  CLI::Option* option = nullptr;
  if (bool* const* flag = std::get_if<bool*>(&argument.target)) {
    option = app.add_flag(argument.name, **flag, argument.help);
  } else if (std::string* const* text = std::get_if<std::string*>(&argument.target)) {
    option = app.add_option(argument.name, **text, argument.help);
  } else {
    // An option takes one value for each use, so that a scenario may follow it.
    option =
        app.add_option(argument.name, *std::get<std::vector<std::string>*>(argument.target), argument.help)
            ->allow_extra_args(!argument.name.starts_with('-'));
  }
  option->type_name(argument.value_name)->required(argument.required);
}

void declare(CLI::App& app, const std::vector<Command>& commands) {
  app.require_subcommand(0, 1);
  for (const Command& command : commands) {
    CLI::App* parser =
        app.add_subcommand(command.name, command.help)->fallthrough(app.get_parent() != nullptr);
    for (const Argument& argument : command.arguments) declare(*parser, argument);
    if (!command.subcommands.empty()) declare(*parser, command.subcommands);
  }
}

Expected<Exit> run_named(const CLI::App& app, const std::vector<Command>& commands,
                         const std::string& above = "") {
  for (const Command& command : commands) {
    if (!app.got_subcommand(command.name)) continue;
    return command.subcommands.empty() ? command.run()
                                       : run_named(*app.get_subcommand(command.name), command.subcommands,
                                                   above + (above.empty() ? "" : " ") + app.get_name());
  }
  fmt::print(stderr, "{}", app.help(above));
  return Exit::kBadInput;
}

Expected<Exit> dispatch(int argc, const char* const* argv) {
  const std::vector<Command> commands = all_commands();

  CLI::App app{"A CXL link, switch and fabric simulator.", "flitlab"};
  app.set_version_flag("--version", "flitlab " FLITLAB_VERSION);
  declare(app, commands);

  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& request) {
    app.exit(request);  // Prints the help or the version.
    return Exit::kOk;
  } catch (const CLI::ParseError& error) {
    return fail("flitlab", "{}; see --help", error.what());
  }
  return run_named(app, commands);
}

}  // namespace

std::vector<Command> all_commands() {
  return {init_command(),   import_command(),    run_command(),   train_command(), dump_config_command(),
          decode_command(), check_command(),     serve_command(), fm_command(),    linux_command(),
          verify_command(), sweep_command(),     keys_command(),  rules_command(), cci_commands_command(),
          man_command(),    completion_command()};
}

}  // namespace flitlab::cli

// NOLINTNEXTLINE(bugprone-exception-escape): what is left to throw is a bug, or a lack of memory.
int main(int argc, char** argv) {
  using namespace flitlab;
  const Expected<cli::Exit> status = cli::dispatch(argc, argv);
  if (!status) {
    fmt::print(stderr, "{}: {}\n", formats::printable(status.error().where),
               formats::printable(status.error().cause));
  }
  return raw(status.value_or(cli::Exit::kBadInput));
}
