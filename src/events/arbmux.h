#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "base/ids.h"
#include "base/time.h"
#include "events/topic.h"
#include "wire/almp.h"

namespace flitlab::events {

/// One thing that a vLSM did, and the row of CXL 3.1 that says so.
struct VlsmStep {
  enum class Kind : std::uint8_t {
    kTransition,  ///< `from` became `to`, by a row of Table 5-3. Row 0 is the rule for Detect (§5.1.1).
    kSnapshot,    ///< `from` will be reported after this Recovery.
    kResolution,  ///< `from` was sent and `received` came, which a row of Table 5-4 resolves to `to`.
  };

  Kind kind = Kind::kTransition;
  wire::VlsmId vlsm{};
  wire::VlsmState from{};
  wire::VlsmState received{};
  wire::VlsmState to{};
  unsigned row = 0;
  std::string_view cause;

  bool operator==(const VlsmStep&) const = default;
};

struct VlsmStepped {
  Instant at;
  PortId port{};
  VlsmStep step;
};

/// As the ARB/MUX made it, before any fault has touched it.
struct AlmpSent {
  Instant at;
  PortId port{};
  std::uint32_t word = 0;
};

/// A link layer's request, a request to the physical layer, a timeout or an unexpected ALMP.
struct ArbMuxRemark {
  Instant at;
  PortId port{};
  std::string text;
};

struct ArbMuxTopics {
  Topic<VlsmStepped> steps;
  Topic<AlmpSent> almps;
  Topic<ArbMuxRemark> remarks;
};

}  // namespace flitlab::events
