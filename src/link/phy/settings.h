#pragma once

#include <cstdint>

#include "base/time.h"
#include "link/phy/config.h"

namespace flitlab::phy {

/// What steers training: a port's straps, as far as its control registers let them through.
struct Settings {
  Role role = Role::kEndpoint;
  unsigned width = 16;
  Rate rate = Rate::k32;
  Rate target_rate = Rate::k64;
  bool lane_reversal = true;
  bool flit_mode = false;
  Equalization equalization = Equalization::kFull;
  Duration equalization_time{};
  Duration l1_exit_latency{};
  unsigned attempts = 1;
  bool link_disable = false;

  bool negotiate = false;  ///< Modified TS Usage Mode Selected is Alternate Protocol.
  bool claim_32 = false;
  std::uint32_t flex = 0;  ///< To offer in symbols 12 to 14.
  bool common_clock = false;
  bool disable_rcd_training = false;
  unsigned declared_retimers = 0;  ///< A CXL 1.1 host is told of them by its firmware.

  bool operator==(const Settings&) const = default;
};

}  // namespace flitlab::phy
