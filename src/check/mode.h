#pragma once

#include "wire/flit256.h"

namespace flitlab::check {

/// What training chose, as far as it changes the meaning of a flit's bytes.
struct Mode {
  bool cxl = false;
  bool flit_mode = false;
  bool latency_optimized = false;
  bool cache = false;
  bool mem = false;
  bool mld = false;
  bool io_throttle = false;

  [[nodiscard]] bool cachemem() const { return cache || mem; }
  [[nodiscard]] wire::Layout256 layout() const {
    using enum wire::Layout256;
    return !cxl ? kPcie : latency_optimized ? kLatencyOptimized : kStandard;
  }
};

}  // namespace flitlab::check
