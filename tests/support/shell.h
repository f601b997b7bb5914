#pragma once

#include <string>

namespace flitlab::testing {

struct ShellResult {
  int status = -1;  ///< -1 after a signal.
  std::string out;
};

ShellResult run_in_shell(const std::string& command);
bool installed(const std::string& program);

}  // namespace flitlab::testing
