#pragma once

#include <array>

#include "base/rule.h"

namespace flitlab::rules {

inline constexpr Rule kAlmpEncoding{"arbmux.almp-encoding", "CXL 3.1 §5.2",
                                    "An ALMP names a defined message, vLSM and state."};
inline constexpr Rule kUnexpectedAlmp{"arbmux.unexpected-almp", "CXL 3.1 §5.1.2.7",
                                      "Outside status synchronization, a Status or a response answers a "
                                      "request, and only an Upstream Port in Active asks for a power state."};
inline constexpr Rule kPmTimeout{"arbmux.pm-timeout", "CXL 3.1 §5.1.2.4.2.2, §5.1.2.5",
                                 "In 256B flit mode, a PM Request and an L0p request are answered."};
inline constexpr Rule kStatusResolution{
    "arbmux.status-resolution", "CXL 3.1 Table 5-4",
    "The two states exchanged after a Recovery are a pair that the table lists."};
inline constexpr Rule kFlitBeforeActive{"arbmux.flit-before-active", "CXL 3.1 §5.1.2.4.1",
                                        "Protocol flits are sent only while their vLSM is Active."};

// Only the checker judges these.
inline constexpr Rule kDownstreamFirst{"arbmux.downstream-first", "CXL 3.1 §5.1.2.4.1",
                                       "On a link that has just come up, the Upstream Port sends no ALMP "
                                       "until the Downstream Port has sent one."};
inline constexpr Rule kSyncFirst{
    "arbmux.sync-first", "CXL 3.1 §5.1.2.3",
    "After a Recovery in 68B flit mode, a vLSM exchanges Status ALMPs before it sends any other."};
inline constexpr Rule kSnapshot{
    "arbmux.snapshot", "CXL 3.1 §5.1.2.3.1",
    "Status synchronization reports the state that the vLSM had before the Recovery."};
inline constexpr Rule kIdleWhileActive{"arbmux.idle-while-active", "CXL 3.1 §5.1.2.4.2",
                                       "A port takes the wire to L1 only when no vLSM is Active."};
inline constexpr Rule kL0pOutstanding{"arbmux.l0p-outstanding", "CXL 3.1 §5.1.2.5",
                                      "A port has one L0p request outstanding at most."};

// Only the scoreboard of an external ARB/MUX judges this.
inline constexpr Rule kVlsmState{
    "arbmux.vlsm-state", "CXL 3.1 Table 5-3",
    "A vLSM changes its state when a row's trigger condition is met, and only then."};

inline constexpr std::array kArbMuxRules{&kAlmpEncoding,     &kUnexpectedAlmp,   &kPmTimeout,
                                         &kStatusResolution, &kFlitBeforeActive, &kDownstreamFirst,
                                         &kSyncFirst,        &kSnapshot,         &kIdleWhileActive,
                                         &kL0pOutstanding,   &kVlsmState};

}  // namespace flitlab::rules
