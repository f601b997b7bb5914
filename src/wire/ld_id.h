#pragma once

#include <cstdint>
#include <optional>

#include "wire/tlp.h"

// The local TLP prefix that names a logical device on an MLD link (CXL 2.0 §2.4.1.2).

namespace flitlab::wire {

inline constexpr unsigned kMaxLogicalDevices = 16;
/// The logical device that the fabric manager owns.
inline constexpr std::uint16_t kFmLd = 0xFFFF;

namespace ld_prefix {
inline constexpr Field kType{"Fmt and Type", 24, 8};
inline constexpr Field kLdId{"LD-ID", 8, 16};
inline constexpr unsigned kVendPrefixL0 = 0x8E;
}  // namespace ld_prefix

inline void add_ld_id(Tlp& packet, unsigned ld) {
  packet.prefixes.insert(packet.prefixes.begin(),
                         ld_prefix::kType.of(ld_prefix::kVendPrefixL0) | ld_prefix::kLdId.of(ld));
}

/// Removes the prefix. None if there is none.
inline std::optional<unsigned> take_ld_id(Tlp& packet) {
  if (packet.prefixes.empty() || ld_prefix::kType.get(packet.prefixes.front()) != ld_prefix::kVendPrefixL0)
    return std::nullopt;
  const auto ld = static_cast<unsigned>(ld_prefix::kLdId.get(packet.prefixes.front()));
  packet.prefixes.erase(packet.prefixes.begin());
  return ld;
}

/// On an MLD link, a Viral LD-ID Vector of zero stands for all (§4.2.9.1).
constexpr bool is_viral(std::uint16_t vector, unsigned ld) { return vector == 0 || (vector >> ld & 1U) != 0; }

}  // namespace flitlab::wire
