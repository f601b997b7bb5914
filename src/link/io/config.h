#pragma once

#include <array>

#include "base/time.h"

namespace flitlab::io {

/// A header credit is one TLP, a data credit 16 bytes. As a limit, zero means infinite.
struct Credits {
  unsigned headers = 0;  ///< At most 127, or in Flit Mode 508.
  unsigned data = 0;     ///< At most 2047.
};

struct Config {
  /// Receive buffers for posted requests, non-posted requests and completions. Root ports and endpoints must
  /// take completions without limit (PCIe 6.2 §2.6.1).
  std::array<Credits, 3> buffers{{{.headers = 64, .data = 1024}, {.headers = 64, .data = 64}, {}}};
  /// Added to every timer that waits for the partner, since the standard's limits assume a short link.
  Duration round_trip{};
};

}  // namespace flitlab::io
