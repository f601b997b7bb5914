#pragma once

#include "base/field.h"

/// The CXL RAS capability structure (CXL 2.0 §8.2.5.9).
namespace flitlab::regs::ras {

inline constexpr unsigned kUncorrectableStatus = 0x00;
inline constexpr unsigned kUncorrectableMask = 0x04;
inline constexpr unsigned kSeverity = 0x08;
inline constexpr Field kPoisonReceived{"Poison_Received", 10, 1};

inline constexpr unsigned kCorrectableStatus = 0x0C;
inline constexpr unsigned kCorrectableMask = 0x10;
inline constexpr Field kCachePoisonReceived{"Cache_Poison_Received", 4, 1};
inline constexpr Field kMemPoisonReceived{"Mem_Poison_Received", 5, 1};

inline constexpr unsigned kControl = 0x14;
inline constexpr Field kPoisonEnabled{"Poison_Enabled", 13, 1};

}  // namespace flitlab::regs::ras
