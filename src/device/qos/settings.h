#pragma once

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdint>

#include "base/time.h"
#include "wire/cci/mld.h"
#include "wire/ld_id.h"

namespace flitlab::device {

/// What the fabric manager sets of an MLD's QoS (CXL 3.1 §3.3.4).
struct QosSettings {
  /// By logical device, in 256ths.
  using Fractions = std::array<std::uint8_t, wire::kMaxLogicalDevices>;
  static constexpr unsigned kWhole = 256;
  /// Responses count as recent for so many collection intervals.
  static constexpr unsigned kHistory = 16;

  wire::cci::QosControl control;
  Fractions allocations{};
  Fractions limits{};

  [[nodiscard]] bool has_limits() const { return control.req_cmp_basis != 0; }
  [[nodiscard]] bool samples_backpressure() const {
    return (control.telemetry & wire::cci::kEgressPortCongestion) != 0 && control.sample_interval != 0;
  }
  [[nodiscard]] bool in_use() const {
    return has_limits() || samples_backpressure() || std::ranges::max(allocations) != 0;
  }
  [[nodiscard]] Duration sample_interval() const { return std::chrono::nanoseconds{control.sample_interval}; }
  [[nodiscard]] Duration collection_interval() const {
    return std::chrono::nanoseconds{control.collection_interval};
  }
};

}  // namespace flitlab::device
