#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "wire/message.h"
#include "wire/tlp.h"

// The pre-decoder sorts what arrives by its first bytes: a message's slot, or a TLP's prefixes and header.

namespace flitlab::sw {

enum class Lane : std::uint8_t { kIo, kCache, kMem, kManagement };
inline constexpr auto kLaneNames = std::to_array<std::string_view>({"io", "cache", "mem", "management"});

constexpr Lane predecode(const wire::Message& message) {
  return is_mem(message.channel) ? Lane::kMem : Lane::kCache;
}

/// Management is MCTP: a Type 1 vendor-defined message of the DMTF's (DSP0238).
inline Lane predecode(const wire::Tlp& tlp) {
  constexpr unsigned kVendorDefinedType1 = 0x7F;
  constexpr wire::TlpField kVendorId{2, {"Vendor ID", 0, 16}};
  const bool is_mctp = tlp.is_message() && tlp.get(wire::tlp::kMessageCode) == kVendorDefinedType1 &&
                       tlp.get(kVendorId) == 0x1AB4;
  return is_mctp ? Lane::kManagement : Lane::kIo;
}

}  // namespace flitlab::sw
