#pragma once

#include <array>

#include "wire/cci/command.h"
#include "wire/layout.h"

// The commands of a memory device (CXL 3.1 §8.2.9.9).

namespace flitlab::wire::cci {

inline constexpr Command kIdentifyMemoryDevice{0x4000, "Identify Memory Device", by::kMemory};
inline constexpr Command kSanitize{0x4400, "Sanitize", by::kMemory,
                                   effect::kData | effect::kSecurity | effect::kBackground};

inline constexpr std::array kMemoryDeviceCommands{kIdentifyMemoryDevice, kSanitize};

}  // namespace flitlab::wire::cci
