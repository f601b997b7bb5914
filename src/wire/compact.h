#pragma once

#include <cstdint>
#include <optional>

#include "base/bytes.h"
#include "wire/tlp.h"

// The vendor option `compact_management`: a Type 1 vendor-defined message, routed by ID, whose last header
// DWORD holds source, destination, type and length. docs/switch-management.md has the layout.

namespace flitlab::wire::compact {

enum class Type : std::uint8_t { kGetDeviceId = 1, kSetMrd = 2, kGetMrd = 3 };
/// Set in the type of an answer, whose payload begins with a status: the low byte of a CCI return code.
inline constexpr std::uint8_t kAnswer = 0x80;
inline constexpr std::size_t kMaxPayload = 255;

struct Message {
  Bdf requester{};
  Bdf target{};
  std::uint8_t source = 0;
  std::uint8_t destination = 0;
  std::uint8_t type = 0;
  Bytes payload;  ///< Empty in a probe, which is then a message without data.
};

struct DeviceId {
  std::uint16_t vendor = 0;
  std::uint16_t device = 0;
  std::uint8_t revision = 0;
  void layout(auto& io) { io(vendor, device, revision); }
};

/// From its header alone.
bool is_compact(const Tlp& tlp, std::uint16_t vendor);
Tlp to_tlp(const Message& message, std::uint16_t vendor);
/// For a TLP that is_compact(). None if its length disagrees with its data, or it is poisoned.
std::optional<Message> decode(const Tlp& tlp);

}  // namespace flitlab::wire::compact
