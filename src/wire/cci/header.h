#pragma once

#include "base/field.h"

/// The header of a CCI message (CXL 3.1 Table 7-14).
namespace flitlab::wire::cci::header_fields {

inline constexpr Field kCategory{"Message Category", 0, 4};
inline constexpr Field kTag{"Message Tag", 8, 8};
inline constexpr Field kOpcode{"Command Opcode", 24, 16};
inline constexpr Field kLength{"Message Payload Length", 40, 21};
inline constexpr Field kBackground{"Background Operation", 63, 1};
inline constexpr Field kReturnCode{"Return Code", 64, 16};
inline constexpr Field kVendorStatus{"Vendor Specific Extended Status", 80, 16};

}  // namespace flitlab::wire::cci::header_fields
