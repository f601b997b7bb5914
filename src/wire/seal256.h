#pragma once

#include <cstdint>

#include "wire/flit256.h"

namespace flitlab::wire {

/// Writes the CRC, or both, and the FEC.
void seal(Flit256& flit, Layout256 layout);

/// Inverts the CRC of a sealed flit, and gives it the FEC to match (CXL 3.1 §6.2.3.2). `part` is kWhole, or
/// a half if the flit is latency-optimized.
void invert_crc(Flit256& flit, Part256 part);

/// Without the FEC's help. `part` is as above.
bool crc_holds(const Flit256& flit, Part256 part);

struct Checked256 {
  bool valid = true;
  bool crc_error = false;  ///< A CRC was wrong before the FEC ran.
  bool corrected = false;  ///< The FEC changed bytes, rightly if the flit is valid.

  bool operator==(const Checked256&) const = default;
};

/// Corrects what the FEC can, and then lets the CRC decide.
Checked256 check(Flit256& flit, Layout256 layout);

/// Writes the data bytes of an ALMP flit: one copy of the word, byte 0 lowest (CXL 3.1 §5.2).
void put_almp(Flit256& flit, std::uint32_t word);
std::uint32_t almp_word(const Flit256& flit);

}  // namespace flitlab::wire
