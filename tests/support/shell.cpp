#include "support/shell.h"

#include <sys/wait.h>

#include <cstdio>

#include "base/assert.h"

namespace flitlab::testing {

ShellResult run_in_shell(const std::string& command) {
  FILE* const output = popen(command.c_str(), "r");  // NOLINT(bugprone-command-processor)
  ensure(output != nullptr, "a shell starts");
  ShellResult result;
  for (int letter = 0; (letter = std::fgetc(output)) != EOF;) result.out += static_cast<char>(letter);
  if (const int status = pclose(output); WIFEXITED(status)) result.status = WEXITSTATUS(status);
  return result;
}

bool installed(const std::string& program) { return run_in_shell("command -v " + program).status == 0; }

}  // namespace flitlab::testing
