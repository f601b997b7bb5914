#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "wire/tlp.h"

// Cut-through: a TLP that leaves one port of a switch while it is still coming in at another.

namespace flitlab::io {

/// What a receiver has of the TLP that is under way. No LCRC has vouched for it yet.
struct Arriving {
  std::uint64_t serial = 0;             ///< It changes when a TLP ends, well or badly.
  std::span<const std::uint8_t> bytes;  ///< Empty if none is under way that could be accepted.
};

/// The buffer in a switch from which a transmitter reads such a TLP.
struct Flow {
  enum class End : std::uint8_t { kOpen, kGood, kBad };

  wire::Tlp tlp;
  std::size_t ready = 0;  ///< Bytes of its data that may leave. The digest waits for the end.
  End end = End::kOpen;

  /// Of the data that may leave, what lies from `offset` on.
  [[nodiscard]] std::span<const std::uint8_t> ready_from(std::size_t offset) const {
    return std::span{tlp.data}.first(ready).subspan(offset);
  }
};

}  // namespace flitlab::io
