#include "support/scratch.h"

#include <gtest/gtest.h>

#include <cstdlib>
#include <fstream>
#include <sstream>

#include "base/assert.h"

namespace flitlab::testing {

Scratch::Scratch() {
  std::string pattern = ::testing::TempDir() + "flitlab-XXXXXX";
  ensure(mkdtemp(pattern.data()) != nullptr, "a temporary folder can be made");
  folder_ = pattern;
}

Scratch::~Scratch() {
  std::error_code ignored;
  std::filesystem::remove_all(folder_, ignored);
}

std::string Scratch::write(std::string_view name, std::string_view text) const {
  std::ofstream{path(name), std::ios::binary} << text;
  return path(name);
}

std::string Scratch::read(std::string_view name) const {
  std::ostringstream text;
  text << std::ifstream{path(name), std::ios::binary}.rdbuf();
  return text.str();
}

}  // namespace flitlab::testing
