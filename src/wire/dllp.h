#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>

#include "wire/tlp.h"

namespace flitlab::wire {

/// Four bytes and their CRC.
using DllpBytes = std::array<std::uint8_t, 6>;

/// A data link layer packet (PCIe 6.2 §3.5.1). Flow control is unscaled.
struct Dllp {
  /// The first byte. Flow-control packets add their FcType and virtual channel to it.
  enum class Type : std::uint8_t {
    kAck = 0x00,
    kNak = 0x10,
    kInitFc1 = 0x40,
    kUpdateFc = 0x80,
    kInitFc2 = 0xC0,
    kOther = 0x31,  ///< Stands for any type that a receiver may ignore, and is sent as a NOP.
  };

  Type type = Type::kOther;
  unsigned sequence = 0;  ///< Of an Ack or a Nak. The rest is flow control's.
  FcType fc_type = FcType::kPosted;
  unsigned vc = 0;
  unsigned header_credits = 0;
  unsigned data_credits = 0;

  bool operator==(const Dllp&) const = default;
};

/// Its low byte is sent first.
std::uint16_t dllp_crc(std::span<const std::uint8_t, 4> body);

DllpBytes encode(const Dllp& packet);
/// None if the CRC is wrong.
std::optional<Dllp> decode_dllp(const DllpBytes& bytes);

}  // namespace flitlab::wire
