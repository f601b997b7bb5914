#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "wire/flit68.h"

namespace flitlab::wire {

/// A port's two virtual link state machines (CXL 3.1 Table 5-6).
enum class VlsmId : std::uint8_t { kIo = 1, kCacheMem = 2 };

/// CXL 3.1 Table 5-1. Up to Retrain they have the codes of an ALMP, whose other codes are reserved.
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
  kLinkReset = 0x10,
  kLinkDisable = 0x11,
  kLinkError = 0x12,
};

constexpr bool is_l1(VlsmState state) { return state >= VlsmState::kL1_0 && state <= VlsmState::kL1_3; }
/// A power management state, or the request for one.
constexpr bool is_pm(VlsmState state) { return state >= VlsmState::kDapm && state <= VlsmState::kL2; }

/// An ARB/MUX link management packet for a vLSM (CXL 3.1 §5.2).
struct Almp {
  enum class Kind : std::uint8_t { kStatus, kRequest };

  VlsmId vlsm = VlsmId::kIo;
  Kind kind = Kind::kStatus;
  VlsmState state = VlsmState::kReset;

  bool operator==(const Almp&) const = default;
};

/// An ALMP that negotiates the width of a link in 256B flit mode (Table 5-7).
struct L0pAlmp {
  static constexpr unsigned kNak = 0;

  bool request = false;
  bool priority = false;
  unsigned width = kNak;  ///< In lanes. A response that names one is an ACK.

  bool operator==(const L0pAlmp&) const = default;
};

std::string_view name(VlsmId vlsm);
/// Empty for a reserved value.
std::string_view name(VlsmState state);
/// "io Request{Active}".
std::string to_string(const Almp& almp);

/// The four bytes, byte 0 lowest.
std::uint32_t encode(const Almp& almp);
std::uint32_t encode(const L0pAlmp& almp);
/// None if it is another message, or if a field has a reserved value.
std::optional<Almp> decode_almp(std::uint32_t word);
std::optional<L0pAlmp> decode_l0p_almp(std::uint32_t word);
/// Of either kind, or in hex if it is neither.
std::string describe_almp(std::uint32_t word);
/// Every word that decodes, with its reserved bits clear.
std::vector<std::uint32_t> all_almps();

/// A 68B flit has four copies, and no CRC.
Flit68 almp_flit68(std::uint32_t word);
/// None if the copies differ.
std::optional<std::uint32_t> almp_word(const Flit68& flit);

}  // namespace flitlab::wire
