#pragma once

#include <gtest/gtest.h>

#include <cstdint>
#include <nlohmann/json.hpp>
#include <optional>
#include <string_view>

#include "support/hex.h"

namespace flitlab::testing {

/// A file of ../shared/vectors, which is no part of the project. None where it is absent.
std::optional<nlohmann::json> shared_vectors(std::string_view file);

/// A JSON number, a boolean, or text such as "0x1f".
std::uint64_t number(const nlohmann::json& value);

}  // namespace flitlab::testing

/// Declares `variable`, or skips the test.
#define LOAD_SHARED_VECTORS(variable, file)                                        \
  const auto variable##_file = ::flitlab::testing::shared_vectors(file);           \
  if (!variable##_file) GTEST_SKIP() << "../shared/vectors/" file " is not there"; \
  const nlohmann::json& variable = *variable##_file  // NOLINT(bugprone-macro-parentheses): a declaration.
