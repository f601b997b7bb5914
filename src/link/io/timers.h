#pragma once

#include <chrono>
#include <string_view>

#include "base/time.h"

// The timers of flow control, which both flit modes share.

namespace flitlab::io {

inline constexpr Duration kInitFcInterval = std::chrono::microseconds{2};  // At most 34 us (PCIe 6.2 §3.4.1).
inline constexpr Duration kUpdateFcInterval = std::chrono::microseconds{30};  // §2.6.1.2, as is the next.
inline constexpr Duration kUpdateFcTimeout = std::chrono::microseconds{200};
inline constexpr std::string_view kStarved = "CXL.io flow-control timeout: no UpdateFC for 200 us";

}  // namespace flitlab::io
