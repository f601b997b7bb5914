#pragma once

#include "base/time.h"

namespace flitlab::host {

/// A host's CXL.io side.
struct IoConfig {
  bool ecrc = false;  ///< Its firmware enables generation and checking in every function.
  Duration completion_timeout = std::chrono::milliseconds{50};
};

}  // namespace flitlab::host
