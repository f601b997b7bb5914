#pragma once

#include <cstdlib>
#include <filesystem>
#include <string>

#include "base/assert.h"

namespace flitlab::testing {

/// A new folder, which goes with all that is in it. Its path is short enough for a socket.
class Scratch {
 public:
  Scratch() { ensure(mkdtemp(folder_.data()) != nullptr, "a temporary folder is made"); }
  Scratch(const Scratch&) = delete;
  Scratch(Scratch&&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  Scratch& operator=(Scratch&&) = delete;
  ~Scratch() {
    std::error_code ignored;
    std::filesystem::remove_all(folder_, ignored);
  }

  [[nodiscard]] std::string path(const std::string& name) const { return folder_ + '/' + name; }

 private:
  std::string folder_ = "/tmp/flitlab-XXXXXX";
};

}  // namespace flitlab::testing
