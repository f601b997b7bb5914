#pragma once

#include <optional>

#include "base/time.h"

namespace flitlab::device {

/// A device's CXL.io side.
struct IoConfig {
  std::optional<double> bandwidth;  ///< At which it takes requests, in bytes of data a second. None: any.
  Duration completion_timeout = std::chrono::milliseconds{50};
};

}  // namespace flitlab::device
