#pragma once

#include <span>
#include <string>

#include "base/error.h"

namespace flitlab::sweep {

/// A file that a scenario names, as it was when the sweep was planned.
struct Input {
  std::string path;    ///< Absolute.
  std::string digest;  ///< Its size and CRC-32. Empty if it could not be read.
  std::string stamp;   ///< Its size and time. While those stay, it is not read again.

  static Input of(const std::string& path);
};

/// Fails if the contents of one have changed. One that was only touched or copied gets its new stamp.
Expected<> check_inputs(std::span<Input> inputs);

}  // namespace flitlab::sweep
