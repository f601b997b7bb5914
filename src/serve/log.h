#pragma once

#include <cstdint>
#include <string_view>

namespace flitlab::serve {

/// Lines on standard error. While nobody reads them they are left out, so that the server never blocks.
class Log {
 public:
  void say(std::string_view line);

 private:
  std::uint64_t left_out_ = 0;
};

}  // namespace flitlab::serve
