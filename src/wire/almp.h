#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "wire/flit68.h"

namespace flitlab::wire {

/// A port's two virtual link state machines (CXL 3.1 Table 5-6).
enum class VlsmId : std::uint8_t { kIo = 1, kCacheMem = 2 };

/// The states that an ALMP can name. Other values are reserved.
enum class VlsmState : std::uint8_t {
  kReset = 0x0,
  kActive = 0x1,
  kActivePmnak = 0x2,
  kDapm = 0x3,
  kL1_0 = 0x4,
  kL1_1 = 0x5,
  kL1_2 = 0x6,
  kL1_3 = 0x7,
  kL2 = 0x8,
  kRetrain = 0xB,
};

/// An ARB/MUX link management packet for a vLSM (CXL 3.1 §5.2).
struct Almp {
  enum class Kind : std::uint8_t { kStatus, kRequest };

  VlsmId vlsm = VlsmId::kIo;
  Kind kind = Kind::kStatus;
  VlsmState state = VlsmState::kReset;

  bool operator==(const Almp&) const = default;
};

std::string_view name(VlsmId vlsm);
/// Empty for a reserved value.
std::string_view name(VlsmState state);
/// "io Request{Active}".
std::string to_string(const Almp& almp);

/// The four bytes, byte 0 lowest.
std::uint32_t encode(const Almp& almp);
/// None if the message, the vLSM or the state is reserved.
std::optional<Almp> decode_almp(std::uint32_t word);

/// A 68B flit has four copies, and no CRC.
Flit68 almp_flit68(std::uint32_t word);
/// None if the copies differ.
std::optional<std::uint32_t> almp_word(const Flit68& flit);

}  // namespace flitlab::wire
