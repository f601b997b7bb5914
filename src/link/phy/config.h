#pragma once

#include <cstdint>
#include <string_view>

#include "base/time.h"

namespace flitlab::phy {

enum class Rate : std::uint8_t { k2_5, k5, k8, k16, k32, k64 };

constexpr double gigatransfers(Rate rate) {
  return rate == Rate::k2_5 ? 2.5 : rate == Rate::k5 ? 5.0 : 2U << static_cast<unsigned>(rate);
}

enum class FlitFormat : std::uint8_t { k68, k256, k256LatencyOptimized, kPbr };
enum class Mode : std::uint8_t { kPcie, kCxlRcd, kCxlVh };
enum class Role : std::uint8_t { kRootPort, kSwitchUpstream, kSwitchDownstream, kEndpoint };

/// As scenarios and results spell them.
constexpr std::string_view name(FlitFormat format) {
  switch (format) {
    case FlitFormat::k68: return "68b";
    case FlitFormat::k256: return "256b";
    case FlitFormat::k256LatencyOptimized: return "256b-lopt";
    case FlitFormat::kPbr: return "pbr";
  }
  return {};
}

constexpr std::string_view name(Mode mode) {
  switch (mode) {
    case Mode::kPcie: return "pcie";
    case Mode::kCxlRcd: return "cxl-rcd";
    case Mode::kCxlVh: return "cxl-vh";
  }
  return {};
}

/// What one end of a link can do. Each is a ceiling: training finds what both ends share.
struct Offer {
  Rate rate = Rate::k32;
  unsigned width = 16;
  FlitFormat flit = FlitFormat::k68;
  bool sync_header_bypass = true;
  bool cxl = true;  ///< False: a PCIe-only port.
  bool vh = true;   ///< False: a CXL 1.1 port.
  bool cache = true;
  bool mem = true;
  bool mld = false;
};

/// What lies between two ports.
struct ChannelConfig {
  double ber = 0;
  Duration delay = std::chrono::nanoseconds{1};  ///< Flight time, one way.
};

/// What training ended with.
struct Outcome {
  Mode mode = Mode::kPcie;
  FlitFormat flit = FlitFormat::k68;
  Rate rate = Rate::k2_5;
  unsigned width = 0;
  bool sync_header_bypass = false;
  bool cache = false;
  bool mem = false;
  bool mld = false;

  bool operator==(const Outcome&) const = default;
};

}  // namespace flitlab::phy
