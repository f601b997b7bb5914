#pragma once

#include <chrono>

#include "base/time.h"

namespace flitlab::mgmt {

/// The speed of a command interface.
struct Config {
  Duration latency = std::chrono::nanoseconds{100};  ///< For each command, one at a time.
  Duration jitter{};                                 ///< Either way, drawn evenly.
  unsigned queue = 64;                               ///< Commands that wait or are under way.
};

}  // namespace flitlab::mgmt
