#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace flitlab::wire {

/// Where a 256B flit keeps its data and its codes (CXL 3.1 §6.2.3.1, PCIe 6.2 Table 4-10).
enum class Layout256 : std::uint8_t { kStandard, kLatencyOptimized, kPcie };

/// How much of a flit is handed over. The even half of a latency-optimized flit may come ahead of the odd
/// one.
enum class Part256 : std::uint8_t { kWhole, kEvenHalf, kOddHalf };

inline constexpr std::size_t kFlit256Bytes = 256;

/// A link layer writes the data bytes. The header, the CRC and the FEC are the physical layer's.
struct Flit256 {
  alignas(16) std::array<std::uint8_t, kFlit256Bytes> bytes{};

  bool operator==(const Flit256&) const = default;
};

}  // namespace flitlab::wire
