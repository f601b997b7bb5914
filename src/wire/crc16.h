#pragma once

#include <cstdint>

#include "wire/flit68.h"

namespace flitlab::wire {

/// The CRC of a 68B CXL.cachemem flit (CXL 3.1 §4.2.8.7), by the fastest means this processor has.
std::uint16_t crc16(const Payload& payload);

/// The same by long division, a byte at a time.
std::uint16_t crc16_plain(const Payload& payload);

/// Whether crc16() uses carry-less multiplication here.
bool crc16_is_accelerated();

inline void seal(Flit68& flit) {
  const std::uint16_t crc = crc16(flit.payload);
  flit.crc = {static_cast<std::uint8_t>(crc), static_cast<std::uint8_t>(crc >> 8U)};
}

inline bool crc_holds(const Flit68& flit) { return crc16(flit.payload) == (flit.crc[0] | flit.crc[1] << 8U); }

}  // namespace flitlab::wire
