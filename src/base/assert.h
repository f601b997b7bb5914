#pragma once

#include <source_location>

namespace flitlab {

[[noreturn]] void assertion_failed(const char* what, std::source_location where);

/// Stops the program on a bug of ours, in release builds too. Never for bad input or a peer's violation.
[[gnu::always_inline]] constexpr void ensure(bool holds, const char* what,
                                             std::source_location where = std::source_location::current()) {
  if (!holds) [[unlikely]] {
    assertion_failed(what, where);
  }
}

}  // namespace flitlab
