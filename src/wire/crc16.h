#pragma once

#include <cstdint>

#include "base/bytes.h"
#include "wire/flit68.h"

namespace flitlab::wire {

/// The CRC of a 68B CXL.cachemem flit (CXL 3.1 §4.2.8.7), by the fastest means this processor has.
std::uint16_t crc16(const Payload& payload);

/// The same by long division, a byte at a time.
std::uint16_t crc16_plain(const Payload& payload);

/// Whether crc16() uses carry-less multiplication here.
bool crc16_is_accelerated();

inline void seal(Flit68& flit) { store(flit.crc, crc16(flit.payload)); }

inline bool crc_holds(const Flit68& flit) { return crc16(flit.payload) == load<std::uint16_t>(flit.crc); }

}  // namespace flitlab::wire
