#pragma once

#include <fmt/core.h>

#include <string>
#include <tl/expected.hpp>
#include <utility>

namespace flitlab {

/// Bad input, or a request that cannot be met.
struct Error {
  std::string where;  ///< "pooling.toml:12", "--set link.up.width=3", or empty if the caller must add it.
  std::string cause;
};

template <typename T = void>
using Expected = tl::expected<T, Error>;

template <typename... Args>
tl::unexpected<Error> fail(std::string where, fmt::format_string<Args...> cause, Args&&... args) {
  return tl::unexpected{Error{std::move(where), fmt::format(cause, std::forward<Args>(args)...)}};
}

}  // namespace flitlab
