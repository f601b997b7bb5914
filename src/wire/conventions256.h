#pragma once

#include <cstddef>
#include <cstdint>

namespace flitlab::wire {

/// OUR CONVENTIONS. CXL 3.1 settles these in figures and attachments, which we did not have, and not in its
/// text. Flits that depend on them are not known to match other designs bit for bit.
struct Conventions256 {
  /// Figure 6-13. The x^0 coefficient of a 6-byte CRC goes first, as in PCIe's 8-byte CRC.
  bool crc6_lowest_power_first = true;
  /// Figure 6-11. The FEC of a latency-optimized flit lies ahead of the odd CRC, which it covers. It is
  /// computed as if that CRC were at this byte, the FEC's own place, which keeps byte i in group i mod 3.
  std::size_t odd_crc_in_fec = 244;
  /// Figures 5-19 and 5-20. The data bytes after an ALMP.
  std::uint8_t after_almp = 0;
};

inline constexpr Conventions256 kConventions256{};

}  // namespace flitlab::wire
