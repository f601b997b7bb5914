#include "base/time.h"

#include <fmt/core.h>

namespace flitlab {

std::string to_string(Duration span) {
  double value = nanoseconds(span);
  for (const char* unit : {"ns", "us", "ms"}) {
    if (value < 1000) return fmt::format("{:.6g} {}", value, unit);
    value /= 1000;
  }
  return fmt::format("{:.6g} s", value);
}

}  // namespace flitlab
