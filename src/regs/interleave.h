#pragma once

#include <bit>
#include <cstdint>
#include <optional>
#include <span>

#include "base/ids.h"

namespace flitlab::regs {

/// Bases and sizes of CXL memory are multiples of this.
inline constexpr std::uint64_t kHdmUnit = std::uint64_t{256} << 20U;

/// How a range of addresses is dealt out among its targets (CXL 3.1 §8.2.4.20.13).
class Interleave {
 public:
  static constexpr unsigned kMinGranularity = 256;
  static constexpr unsigned kMaxGranularity = 16384;

  /// One way.
  constexpr Interleave() = default;

  /// From a decoder's IW and IG fields. None if either is reserved.
  static constexpr std::optional<Interleave> from_fields(std::uint64_t iw, std::uint64_t ig) {
    const bool defined = iw <= 4 || (iw >= kThreeWays && iw <= kThreeWays + 2);
    if (!defined || ig > 6) return std::nullopt;
    return Interleave{static_cast<unsigned>(iw), static_cast<unsigned>(ig)};
  }

  /// None if the fields cannot say it.
  static constexpr std::optional<Interleave> of(unsigned ways, std::uint64_t granularity) {
    const bool thirds = ways % 3 == 0;
    const unsigned binary = thirds ? ways / 3 : ways;
    if (ways > 16 || !std::has_single_bit(binary)) return std::nullopt;
    if (granularity < kMinGranularity || !std::has_single_bit(granularity)) return std::nullopt;
    return from_fields((thirds ? kThreeWays : 0) + static_cast<unsigned>(std::countr_zero(binary)),
                       static_cast<unsigned>(std::countr_zero(granularity / kMinGranularity)));
  }

  [[nodiscard]] constexpr unsigned iw() const { return (thirds_ ? kThreeWays : 0) + way_bits_; }
  [[nodiscard]] constexpr unsigned ig() const { return chunk_bits_ - 8; }
  [[nodiscard]] constexpr unsigned ways() const { return (thirds_ ? 3U : 1U) << way_bits_; }
  [[nodiscard]] constexpr unsigned granularity() const { return 1U << chunk_bits_; }

  /// Which target holds `address`.
  [[nodiscard]] constexpr unsigned way(Hpa address) const {
    const std::uint64_t chunk = raw(address) >> chunk_bits_;
    return static_cast<unsigned>(chunk & ((1U << way_bits_) - 1)) | third(address);
  }

  /// The same for a host window with XOR arithmetic, which has a map for each factor 2 of its ways.
  [[nodiscard]] constexpr unsigned xor_way(Hpa address, std::span<const std::uint64_t> maps) const {
    unsigned way = third(address);
    for (unsigned bit = 0; bit < way_bits_; ++bit) {
      way |= (static_cast<unsigned>(std::popcount(raw(address) & maps[bit])) & 1U) << bit;
    }
    return way;
  }

  /// Where an offset into the whole range lies in its target, which sees only its own chunks.
  [[nodiscard]] constexpr std::uint64_t offset_in_target(std::uint64_t offset) const {
    const std::uint64_t row = offset >> (chunk_bits_ + way_bits_);
    return (thirds_ ? row / 3 : row) << chunk_bits_ | (offset & (granularity() - 1));
  }

  bool operator==(const Interleave&) const = default;

 private:
  static constexpr unsigned kThreeWays = 8;  // IW 8, 9 and Ah are 3, 6 and 12 ways.

  constexpr Interleave(unsigned iw, unsigned ig)
      : chunk_bits_{8 + ig}, way_bits_{iw % kThreeWays}, thirds_{iw >= kThreeWays} {}

  [[nodiscard]] constexpr unsigned third(Hpa address) const {
    if (!thirds_) return 0;
    return static_cast<unsigned>((raw(address) >> (chunk_bits_ + way_bits_)) % 3) << way_bits_;
  }

  unsigned chunk_bits_ = 8;
  unsigned way_bits_ = 0;
  bool thirds_ = false;
};

/// What a decoder, or a host's window, claims.
struct InterleavedRange {
  Hpa base{};
  std::uint64_t size = 0;  ///< Of all ways together.
  Interleave interleave;

  [[nodiscard]] constexpr std::uint64_t offset_of(Hpa address) const { return raw(address) - raw(base); }
  [[nodiscard]] constexpr bool contains(Hpa address) const { return offset_of(address) < size; }
};

}  // namespace flitlab::regs
