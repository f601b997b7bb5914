#include "base/assert.h"

#include <fmt/core.h>

#include <cstdio>
#include <cstdlib>

namespace flitlab {

void assertion_failed(const char* what, std::source_location where) {
  fmt::print(stderr, "flitlab has a bug: {}:{}: expected that {}\n", where.file_name(), where.line(), what);
  std::abort();
}

}  // namespace flitlab
