#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace flitlab::wire {

/// What a 68B flit carries, as its protocol ID says (CXL 3.1 Table 6-2).
enum class Protocol : std::uint8_t { kNull, kIo, kCacheMem, kAlmp };

inline constexpr std::size_t kPayloadBytes = 64;
using Payload = std::array<std::uint8_t, kPayloadBytes>;

/// The 66 bytes that follow the protocol ID.
struct Flit68 {
  Payload payload{};
  std::array<std::uint8_t, 2> crc{};  ///< CXL.cachemem only, low byte first. Otherwise reserved.

  bool operator==(const Flit68&) const = default;
};

}  // namespace flitlab::wire
