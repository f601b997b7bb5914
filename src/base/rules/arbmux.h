#pragma once

#include <array>

#include "base/rule.h"

namespace flitlab::rules {

inline constexpr Rule kAlmpEncoding{"arbmux.almp-encoding", "CXL 3.1 §5.2",
                                    "An ALMP names a defined message, vLSM and state."};
inline constexpr Rule kUnexpectedAlmp{"arbmux.unexpected-almp", "CXL 3.1 §5.1.2.7",
                                      "In 256B flit mode, a Status or a response answers a request, and only "
                                      "an Upstream Port in Active asks for a "
                                      "power state."};
inline constexpr Rule kPmTimeout{"arbmux.pm-timeout", "CXL 3.1 §5.1.2.4.2.2, §5.1.2.5",
                                 "In 256B flit mode, a PM Request and an L0p request are answered."};
inline constexpr Rule kStatusResolution{
    "arbmux.status-resolution", "CXL 3.1 Table 5-4",
    "The two states exchanged after a Recovery are a pair that the table lists."};
inline constexpr Rule kFlitBeforeActive{"arbmux.flit-before-active", "CXL 3.1 §5.1.2.4.1",
                                        "Protocol flits are sent only while their vLSM is Active."};

inline constexpr std::array kArbMuxRules{&kAlmpEncoding, &kUnexpectedAlmp, &kPmTimeout, &kStatusResolution,
                                         &kFlitBeforeActive};

}  // namespace flitlab::rules
