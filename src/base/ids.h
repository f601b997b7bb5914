#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <type_traits>

namespace flitlab {

/// Host physical address.
enum class Hpa : std::uint64_t {};
/// Device physical address: only a decoder makes one from an Hpa.
enum class Dpa : std::uint64_t {};

/// One end of a link. Link n has port 2n on the host's side and port 2n + 1 on the device's.
enum class PortId : std::uint32_t {};

/// The way a port transmits. A Downstream Port is on the host's side of its link, and sends down.
enum class Direction : std::uint8_t { kDown, kUp };

constexpr Direction opposite(Direction way) {
  return way == Direction::kDown ? Direction::kUp : Direction::kDown;
}

inline constexpr std::size_t kLineBytes = 64;
using Line = std::array<std::uint8_t, kLineBytes>;

/// The number behind an id or an enumerator.
template <typename Enum>
constexpr std::underlying_type_t<Enum> raw(Enum value) {
  return static_cast<std::underlying_type_t<Enum>>(value);
}

}  // namespace flitlab
