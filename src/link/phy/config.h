#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "base/time.h"
#include "fault/fault.h"
#include "wire/rate.h"

namespace flitlab::phy {

using wire::gigatransfers;
using wire::Rate;

enum class FlitFormat : std::uint8_t { k68, k256, k256LatencyOptimized, kPbr };
enum class Mode : std::uint8_t { kPcie, kCxlRcd, kCxlVh };
enum class Role : std::uint8_t { kRootPort, kSwitchUpstream, kSwitchDownstream, kEndpoint };
/// At every rate from 8 GT/s up, from 32 GT/s up only, or never.
enum class Equalization : std::uint8_t { kFull, kBypass, kNone };

/// What a higher layer may ask of the LTSSM.
enum class Directive : std::uint8_t {
  kRecover,
  kRetrain,   ///< Retrain Link: take up the target rate, or try again after giving up.
  kHotReset,  ///< Of a Downstream Port.
  kDetect,    ///< LinkError: take the link down at once, and train it anew.
  kL1,        ///< Of both ports, the Downstream Port first: it waits for its partner's EIOS.
  kL2,
  kWake,  ///< Leave L1 or L2, or withdraw a request to enter.
};

constexpr bool is_downstream(Role role) { return role == Role::kRootPort || role == Role::kSwitchDownstream; }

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
  bool pcie = true;      ///< False: the port runs as CXL or not at all.
  bool claim_32 = true;  ///< A CXL port of 8 or 16 GT/s advertises 32 until negotiation ends.
  bool lane_reversal = true;
  bool io_throttle = false;  ///< An Upstream Port that cannot take CXL.io flits back to back at 64 GT/s.
  unsigned nop_hint = 0;     ///< The NOP flits that it needs after a hint, 1 or 2. 0: no support.
  Equalization equalization = Equalization::kFull;
  Duration equalization_time = std::chrono::milliseconds{1};  ///< To tune the partner's transmitter.
  Duration l1_exit_latency = std::chrono::microseconds{2};    ///< To answer a partner that leaves L1.
  unsigned attempts = 4;                                      ///< Returns to Detect before the port gives up.

  // With 256B flits.
  unsigned retry_flits = 256;                                ///< The retry buffer holds 1 to 511.
  Duration fec_latency = std::chrono::nanoseconds{2};        ///< What a flit waits if the FEC runs on it.
  Duration l0p_exit_latency = std::chrono::microseconds{1};  ///< To wake and train idle lanes.

  // What a Downstream Port's firmware does.
  bool negotiate = true;       ///< It sets Modified TS Usage Mode Selected to Alternate Protocol.
  bool rcd_hot_add = false;    ///< It leaves CXL 1.1 training allowed after boot.
  bool pcie_fallback = false;  ///< When CXL has failed for good, it turns negotiation off and retrains.
};

struct RetimerConfig {
  bool cxl_aware = true;
  bool sync_header_bypass = true;
  bool flit_mode = true;
  Rate rate = Rate::k64;
  Duration latency = std::chrono::nanoseconds{10};  ///< One way.
};

inline constexpr std::size_t kMaxRetimers = 2;

/// What lies between two ports.
struct ChannelConfig {
  double ber = 0;
  Duration delay = std::chrono::nanoseconds{1};  ///< Flight time, one way.
  Rate max_rate = Rate::k64;                     ///< Above it nothing gets through.
  std::uint32_t dead_lanes = 0;                  ///< Bit n: the Downstream Port's lane n is open both ways.
  bool reversed = false;  ///< The lanes that both ends have are wired in opposite order.
  bool common_clock = true;
  std::vector<RetimerConfig> retimers;  ///< From the Downstream Port on.
  fault::Plan faults;
  double burst_rate = 0;       ///< The chance that a burst of errors begins at a given bit of a flit.
  unsigned burst_length = 16;  ///< In bits, along one lane.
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
  bool io_throttle = false;  ///< No two CXL.io flits may go downstream back to back.
  unsigned nop_hint = 0;     ///< NOP flits to send when the partner hints. 0: hints are not in use.

  bool operator==(const Outcome&) const = default;
};

}  // namespace flitlab::phy
