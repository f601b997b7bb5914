#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#include "wire/flit256.h"

/// The three codes of 256B flits, each as the standard defines it. seal256.h applies them to flits.
namespace flitlab::wire {

inline constexpr std::size_t kFecMessageBytes = 250;
inline constexpr std::size_t kFecBytes = 6;
using FecBytes = std::array<std::uint8_t, kFecBytes>;

/// PCIe 6.2 §4.2.3.4.3, over 242 bytes. The x^0 coefficient comes first.
std::array<std::uint8_t, 8> crc8_plain(std::span<const std::uint8_t> message);
/// CXL 3.1 §6.2.3.1.2.1, over the 122 or 116 bytes of a half. The x^0 coefficient comes first.
std::array<std::uint8_t, 6> crc6_plain(std::span<const std::uint8_t> half);
/// PCIe 6.2 §4.2.3.4.4, over 250 bytes: C1 C2 C0 P1 P2 P0.
FecBytes fec_plain(std::span<const std::uint8_t> message);

/// Mends up to one byte in each of the three groups of a code word. `syndromes` is the FEC that was received
/// XOR the one computed. False if an error lies outside its group. More errors may be mended wrongly.
bool fec_correct(std::span<std::uint8_t, kFlit256Bytes> word, const FecBytes& syndromes);

/// The bytes that one CRC covers, and where that CRC lies.
struct CrcSpan {
  std::size_t first;
  std::size_t size;
  std::size_t crc_at;
  std::size_t crc_size;
};

/// By Part256. A standard or PCIe flit has the first, and a latency-optimized one the other two.
inline constexpr std::array<CrcSpan, 3> kCrcSpans{{{0, 242, 242, 8}, {0, 122, 122, 6}, {128, 116, 250, 6}}};

constexpr const CrcSpan& crc_span(Part256 part) { return kCrcSpans[static_cast<std::size_t>(part)]; }

/// What a span's bytes give, as little-endian words in wire order. Both are linear in the bits.
struct Codes256 {
  std::uint64_t crc = 0;
  std::uint64_t fec = 0;  ///< The share that the span and this CRC have in the flit's FEC.

  Codes256& operator^=(const Codes256& other) {
    crc ^= other.crc;
    fec ^= other.fec;
    return *this;
  }
  bool operator==(const Codes256&) const = default;
};

/// The share that a span's CRC alone has in the FEC.
std::uint64_t fec_of_crc(std::uint64_t crc, Part256 part);

/// These all agree. A processor that lacks the instructions must not call the last two.
Codes256 codes_plain(const Flit256& flit, Part256 part);
Codes256 codes_by_table(const Flit256& flit, Part256 part);
Codes256 codes_by_avx2(const Flit256& flit, Part256 part);
Codes256 codes_by_gfni(const Flit256& flit, Part256 part);

#ifdef __x86_64__
inline bool has_avx2() { return __builtin_cpu_supports("avx2"); }
inline bool has_gfni() { return has_avx2() && __builtin_cpu_supports("gfni"); }

/// By the fastest means this processor has.
inline Codes256 codes(const Flit256& flit, Part256 part) {
  if (has_gfni()) return codes_by_gfni(flit, part);
  return has_avx2() ? codes_by_avx2(flit, part) : codes_by_table(flit, part);
}
#else
inline Codes256 codes(const Flit256& flit, Part256 part) { return codes_by_table(flit, part); }
#endif

}  // namespace flitlab::wire
