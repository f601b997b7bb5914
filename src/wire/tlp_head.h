#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

#include "wire/tlp.h"

namespace flitlab::wire {

/// What the first bytes of a TLP tell.
struct TlpHead {
  Tlp tlp;                      ///< Its data has the full length, and is zero.
  std::size_t data_offset = 0;  ///< Among the bytes on the wire.
};

/// None until 16 bytes, and in Flit Mode any OHC, are there. None too for a TLP with a prefix or without
/// data.
std::optional<TlpHead> decode_head(std::span<const std::uint8_t> bytes, bool flit_mode);

/// Where the data of `packet` begins among the `size` bytes that encode it, in either mode.
inline std::size_t data_offset(const Tlp& packet, std::size_t size) {
  return size - packet.data.size() - (packet.get(tlp::kDigestPresent) != 0 ? 4 : 0);
}

}  // namespace flitlab::wire
