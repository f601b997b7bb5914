#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "base/error.h"

namespace flitlab::cli {

enum class Exit : std::uint8_t {
  kOk = 0,
  kFailure = 1,  ///< The run found one.
  kBadInput = 2,
  kInterrupted = 130,  ///< As shells report SIGINT.
};

/// An option, or a positional argument if its name has no dashes. A bool is a flag; a vector may be repeated.
struct Argument {
  std::string name;
  std::string value_name;
  std::string help;
  std::variant<bool*, std::string*, std::vector<std::string>*> target;
  bool required = false;
};

/// A subcommand as plain data, so that only main.cpp has to compile the option parser.
struct Command {
  std::string name;
  std::string help;
  std::vector<Argument> arguments;  ///< Their targets are owned by `run`.
  std::function<Expected<Exit>()> run;
  /// If there are any, one must be named, and runs in its place. `arguments` may stand before or after its
  /// name.
  std::vector<Command> subcommands;
};

Command run_command();
Command train_command();
Command dump_config_command();
Command decode_command();
Command check_command();
Command linux_command();
Command init_command();
Command import_command();
Command serve_command();
Command fm_command();
Command verify_command();
Command sweep_command();
Command cci_commands_command();
Command keys_command();
Command rules_command();

/// Writes all of `text` to standard output.
Expected<> print(std::string_view text);

}  // namespace flitlab::cli
