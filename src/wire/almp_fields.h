#pragma once

#include "base/field.h"

/// The four bytes of an ALMP, byte 0 lowest (CXL 3.1 Tables 5-5 to 5-7).
namespace flitlab::wire::almp_fields {

inline constexpr Field kMessage{"message", 8, 8};
inline constexpr Field kState{"state", 16, 4};
inline constexpr Field kKind{"kind", 23, 1};
inline constexpr Field kVlsm{"vlsm", 24, 4};

inline constexpr Field kPriority{"priority", 22, 1};
inline constexpr Field kWidth{"width", 28, 4};

inline constexpr unsigned kVlsmMessage = 0x08;
inline constexpr unsigned kL0pMessage = 0x01;
inline constexpr unsigned kL0pInstance = 4;

}  // namespace flitlab::wire::almp_fields
