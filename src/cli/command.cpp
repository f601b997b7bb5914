#include "cli/command.h"

#include <cerrno>
#include <cstdio>
#include <system_error>

namespace flitlab::cli {

Expected<> print(std::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) == text.size() && std::fflush(stdout) == 0) return {};
  return fail("standard output", "cannot be written: {}", std::generic_category().message(errno));
}

}  // namespace flitlab::cli
