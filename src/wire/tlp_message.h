#pragma once

#include <cstdint>

#include "base/ids.h"
#include "wire/tlp.h"

// The messages of PCIe 6.2 §2.2.8 that our parts send or act on.

namespace flitlab::wire {

enum class Routing : std::uint8_t { kToRootComplex, kByAddress, kById, kBroadcast, kLocal, kGathered };

enum class MessageCode : std::uint8_t {
  kPmeTurnOff = 0x19,
  kPmeToAck = 0x1B,
  kErrCor = 0x30,
  kErrNonfatal = 0x31,
  kErrFatal = 0x33,
  kVendorDefinedType1 = 0x7F,
};

inline Routing routing_of(const Tlp& message) { return static_cast<Routing>(message.get(tlp::kRouting)); }

inline bool is_message(const Tlp& packet, MessageCode code) {
  return packet.is_message() && packet.get(tlp::kMessageCode) == raw(code);
}

inline bool is_error_message(const Tlp& packet) {
  using enum MessageCode;
  return is_message(packet, kErrCor) || is_message(packet, kErrNonfatal) || is_message(packet, kErrFatal);
}

/// One without data.
inline Tlp make_message(Bdf requester, Routing routing, MessageCode code) {
  Tlp packet;
  packet.set(tlp::kFmt, 0b001);
  packet.set(tlp::kType, 0b10000U | raw(routing));
  packet.set(tlp::kRequester, raw(requester));
  packet.set(tlp::kMessageCode, raw(code));
  return packet;
}

}  // namespace flitlab::wire
