#pragma once

#include <sys/types.h>

#include <nlohmann/json.hpp>
#include <string>
#include <vector>

namespace flitlab::testing {

struct Finished {
  int status = -1;  ///< -1 if a signal ended it.
  std::string out;
  std::string err;

  [[nodiscard]] nlohmann::json json() const { return nlohmann::json::parse(out); }
};

/// The built program, started in the project's root.
class Program {
 public:
  enum class Stderr : std::uint8_t { kPipe, kTerminal };

  explicit Program(std::vector<std::string> arguments, Stderr kind = Stderr::kPipe);

  /// Waits until standard error holds `text`. False if the program ends first.
  bool await_error(const std::string& text);
  void interrupt() const;
  /// Must be called once.
  Finished finish();

 private:
  pid_t pid_ = -1;
  int out_ = -1;
  int err_ = -1;
  Finished finished_;
};

Finished run_program(std::vector<std::string> arguments);

}  // namespace flitlab::testing
