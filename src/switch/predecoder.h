#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

#include "wire/compact.h"
#include "wire/mctp_vdm.h"
#include "wire/message.h"
#include "wire/tlp.h"

// The pre-decoder sorts what arrives by its first bytes: a message's slot, or a TLP's prefixes and header.

namespace flitlab::sw {

enum class Lane : std::uint8_t { kIo, kCache, kMem, kManagement };
inline constexpr auto kLaneNames = std::to_array<std::string_view>({"io", "cache", "mem", "management"});

constexpr Lane predecode(const wire::Message& message) {
  return is_mem(message.channel) ? Lane::kMem : Lane::kCache;
}

/// Management is MCTP (DSP0238) and, where it is enabled under that vendor ID, the compact message.
inline Lane predecode(const wire::Tlp& tlp, std::optional<std::uint16_t> compact_vendor = {}) {
  const bool managing =
      wire::mctp::is_vdm(tlp) || (compact_vendor && wire::compact::is_compact(tlp, *compact_vendor));
  return managing ? Lane::kManagement : Lane::kIo;
}

}  // namespace flitlab::sw
