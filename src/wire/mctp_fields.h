#pragma once

#include <cstdint>

#include "base/field.h"
#include "wire/tlp.h"

/// The header of an MCTP packet (DSP0236), and what carries it.
namespace flitlab::wire::mctp::fields {

inline constexpr Field kVersion{"Header Version", 0, 4};
inline constexpr Field kDestination{"Destination EID", 8, 8};
inline constexpr Field kSource{"Source EID", 16, 8};
inline constexpr Field kTag{"Message Tag", 24, 3};
inline constexpr Field kTagOwner{"TO", 27, 1};
inline constexpr Field kSequence{"Packet Sequence Number", 28, 2};
inline constexpr Field kEom{"EOM", 30, 1};
inline constexpr Field kSom{"SOM", 31, 1};

// In a vendor-defined message (DSP0238).
inline constexpr TlpField kPad{1, {"Pad Len", 12, 2}};
inline constexpr TlpField kVdmCode{1, {"MCTP VDM Code", 8, 4}};

// In a serial frame (DSP0253).
inline constexpr std::uint8_t kFlag = 0x7E;
inline constexpr std::uint8_t kEscapeByte = 0x7D;
inline constexpr std::uint8_t kEscapedBit = 0x20;
inline constexpr std::uint8_t kFrameRevision = 1;

}  // namespace flitlab::wire::mctp::fields
