#pragma once

#include <gmock/gmock.h>

#include <string>
#include <vector>

#include "cli/program.h"
#include "support/scratch.h"

namespace flitlab::testing {

/// `flitlab decode ARGUMENTS FILE --json`, on a file that holds `text`.
inline Finished decode(std::vector<std::string> arguments, const std::string& text) {
  const Scratch scratch;
  arguments.insert(arguments.begin(), "decode");
  arguments.insert(arguments.end(), {scratch.write("input.txt", text), "--json"});
  return run_program(arguments);
}

/// Every field of `expected` is in `actual`, which may have more.
inline void expect_fields(const nlohmann::json& actual, const nlohmann::json& expected) {
  for (const auto& [name, value] : expected.items()) {
    ASSERT_TRUE(actual.contains(name)) << name << " is not in " << actual;
    if (value.is_object() && name != "credits") {
      expect_fields(actual[name], value);
    } else {
      EXPECT_EQ(actual[name], value) << name << " in " << actual;
    }
  }
}

inline void expect_fields(const nlohmann::json& actual, const char* expected) {
  expect_fields(actual, nlohmann::json::parse(expected));
}

}  // namespace flitlab::testing
