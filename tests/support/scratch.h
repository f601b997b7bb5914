#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace flitlab::testing {

/// An empty folder of the test's own, removed with all in it at the end.
class Scratch {
 public:
  Scratch();
  Scratch(const Scratch&) = delete;
  Scratch(Scratch&&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  Scratch& operator=(Scratch&&) = delete;
  ~Scratch();

  [[nodiscard]] std::string path(std::string_view name = "") const { return folder_ / name; }
  /// Returns the file's path.
  [[nodiscard]] std::string write(std::string_view name, std::string_view text) const;
  [[nodiscard]] std::string read(std::string_view name) const;

 private:
  std::filesystem::path folder_;
};

}  // namespace flitlab::testing
