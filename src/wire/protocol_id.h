#pragma once

#include <array>
#include <cstdint>

#include "base/ids.h"
#include "wire/flit68.h"

namespace flitlab::wire {

/// The two bytes before a 68B flit, low byte first.
using ProtocolId = std::array<std::uint8_t, 2>;

/// CXL 3.1 Table 6-2, indexed by whether an EDS is implied and then by Protocol.
inline constexpr std::array<std::array<std::uint8_t, 4>, 2> kProtocolIdBytes{
    {{0x99, 0xFF, 0x55, 0xCC}, {0x4B, 0xD2, 0x87, 0x1E}}};

constexpr ProtocolId protocol_id(Protocol protocol, bool implied_eds) {
  const std::uint8_t byte = kProtocolIdBytes[implied_eds ? 1 : 0][raw(protocol)];
  return {byte, byte};
}

/// For each byte, the Protocol that it stands for, or kInvalidProtocolId.
inline constexpr std::uint8_t kInvalidProtocolId = 4;
inline constexpr auto kProtocolOfByte = [] {
  std::array<std::uint8_t, 256> table{};
  table.fill(kInvalidProtocolId);
  for (const auto& row : kProtocolIdBytes) {
    for (std::size_t protocol = 0; protocol < row.size(); ++protocol) {
      table[row[protocol]] = static_cast<std::uint8_t>(protocol);
    }
  }
  return table;
}();

/// What a receiver does with a protocol ID (CXL 3.1 Table 6-3). Dropping a flit means Recovery.
struct ProtocolIdVerdict {
  enum class Action : std::uint8_t { kAccept, kAcceptCorrectable, kDropUnexpected, kDropUncorrectable };
  Action action = Action::kAccept;
  Protocol protocol = Protocol::kNull;  ///< Unless uncorrectable.
};

constexpr ProtocolIdVerdict judge(ProtocolId id, bool cachemem_enabled) {
  using Action = ProtocolIdVerdict::Action;
  const bool low_valid = kProtocolOfByte[id[0]] != kInvalidProtocolId;
  const bool high_valid = kProtocolOfByte[id[1]] != kInvalidProtocolId;
  if (low_valid == high_valid && (!low_valid || id[0] != id[1])) return {Action::kDropUncorrectable};
  const auto protocol = static_cast<Protocol>(kProtocolOfByte[low_valid ? id[0] : id[1]]);
  if (protocol == Protocol::kCacheMem && !cachemem_enabled) return {Action::kDropUnexpected, protocol};
  return {low_valid && high_valid ? Action::kAccept : Action::kAcceptCorrectable, protocol};
}

}  // namespace flitlab::wire
