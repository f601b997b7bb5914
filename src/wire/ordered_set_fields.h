#pragma once

#include <array>
#include <cstdint>

#include "base/field.h"

/// The symbols of a TS1 or TS2 (PCIe 6.2 Tables 4-25 to 4-30).
namespace flitlab::wire::ts_fields {

// Indexed by Kind.
inline constexpr std::array<std::uint8_t, 2> kIdentifier{0x4A, 0x45};
inline constexpr std::array<std::uint8_t, 2> kFirst128b130b{0x1E, 0x2D};
inline constexpr std::array<std::uint8_t, 2> kFirst1b1b{0x1B, 0x39};

// The Data Rate Identifier.
inline constexpr Field kFlitMode{"Flit Mode Supported", 0, 1};
inline constexpr Field kSpeeds{"Supported Link Speeds", 1, 5};
inline constexpr Field kUpconfigure{"Link Upconfigure", 6, 1};
inline constexpr Field kSpeedChange{"speed_change", 7, 1};
inline constexpr std::array<std::uint8_t, 6> kSpeedCodes{0b00001, 0b00011, 0b00111,
                                                         0b01111, 0b11111, 0b10111};

// Training Control.
inline constexpr Field kControl0{"Hot Reset, or Equalization Bypass", 0, 1};
inline constexpr Field kControl1{"Disable Link, or No Equalization Needed", 1, 1};
inline constexpr Field kRetimer{"Retimer Present", 4, 1};
inline constexpr Field kTwoRetimers{"Two Retimers Present", 5, 1};
inline constexpr Field kBehavior{"Enhanced Link Behavior Control", 6, 2};

inline constexpr Field kPhase{"Equalization Control", 0, 2};
inline constexpr std::uint8_t kEqTs2 = 0x80;

// Symbols 8 to 11 of a Modified TS, and their place.
inline constexpr Field kUsage{"Modified TS Usage", 0, 3};
inline constexpr Field kStatus{"Alternate Protocol Negotiation Status", 3, 2};
inline constexpr Field kProtocol{"Alternate Protocol ID", 5, 3};
inline constexpr Field kCommonClock{"Common Clock", 8, 1};
inline constexpr Field kVendor{"Alternate Protocol Vendor ID", 16, 16};
inline constexpr Field kSymbols8To11{"Modified TS Data 1", 64, 32};
inline constexpr Field kSymbols12To14{"Modified TS Information 2", 96, 24};

}  // namespace flitlab::wire::ts_fields
