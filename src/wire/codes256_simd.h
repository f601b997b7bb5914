#pragma once

/// The vector kernels behind codes256.h.
///
/// Each code is a function of a few weighted sums of the bytes. With b[i] for byte i, a CRC follows from the
/// eight sums of b[i] / a^(k i), and the FEC is itself six sums. A weight is the product of a factor for the
/// byte's chunk and one for its place in the chunk. So a kernel multiplies each chunk that is not zero by
/// constants and adds them up, and then applies the places' factors once. A chunk has 15 bytes, so that a
/// place is always in the same FEC group. Each half of a 32-byte vector works on one sum.

#ifdef __x86_64__

#include <immintrin.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>

#include "wire/codes256.h"

// NOLINTBEGIN(portability-simd-intrinsics): codes_by_table() is the portable twin.
namespace flitlab::wire::simd {

inline constexpr std::size_t kChunkBytes = 15;
inline constexpr std::size_t kChunks = 17;
/// Vector v < 4 has the CRC's sums v + 1 and v + 5. The last has the FEC's check and parity bytes.
inline constexpr std::size_t kVectors = 5;

struct alignas(32) Bytes32 : std::array<std::uint8_t, 32> {};
using PerVector = std::array<Bytes32, kVectors>;

/// From sums to codes, for one span.
struct SpanTables {
  std::size_t first_chunk = 0;
  std::size_t end_chunk = 0;
  std::array<Bytes32, kChunks> masks{};  ///< The places that lie in the span.
  /// By nibble of the CRC's sums: the CRC, and the CRC's own share in the FEC.
  std::array<std::array<Codes256, 16>, 16> codes{};
};

struct GfniTables {
  /// Bit matrices that apply a chunk's factor, and go over to the field of GF2P8MULB.
  std::array<PerVector, kChunks> chunks{};
  PerVector places{};  ///< In that field.
  PerVector back{};    ///< Bit matrices that return from it.
  std::array<SpanTables, 3> spans;
};

const GfniTables& gfni_tables();

struct Sums {
  __m256i vectors[kVectors];  // NOLINT(*-avoid-c-arrays): std::array would drop the type's attributes.
};

[[gnu::target("avx2")]] inline __m256i load(const Bytes32& bytes) {
  __m256i vector;
  std::memcpy(&vector, bytes.data(), sizeof vector);
  return vector;
}

/// In both halves.
[[gnu::target("avx2")]] inline __m256i load_chunk(const Flit256& flit, std::size_t chunk) {
  __m128i bytes;
  std::memcpy(&bytes, &flit.bytes[kChunkBytes * chunk], sizeof bytes);
  return _mm256_broadcastsi128_si256(bytes);
}

/// Adds up the places of each sum.
[[gnu::target("avx2")]] Codes256 finish(const Sums& sums, const SpanTables& span);

/// `Gfni` has GF2P8AFFINEQB with no constant as affine(bytes, matrices), and GF2P8MULB as multiply(a, b): the
/// instructions, or in a test a model of them.
template <typename Gfni>
[[gnu::target("avx2,gfni")]] Codes256 gfni_kernel(const Flit256& flit, Part256 part) {
  const GfniTables& tables = gfni_tables();
  const SpanTables& span = tables.spans[static_cast<std::size_t>(part)];
  Sums sums{};
  for (std::size_t chunk = span.first_chunk; chunk < span.end_chunk; ++chunk) {
    const __m256i bytes = load_chunk(flit, chunk) & load(span.masks[chunk]);
#pragma GCC unroll 5
    for (std::size_t v = 0; v < kVectors; ++v)
      sums.vectors[v] ^= Gfni::affine(bytes, load(tables.chunks[chunk][v]));
  }
#pragma GCC unroll 5
  for (std::size_t v = 0; v < kVectors; ++v) {
    sums.vectors[v] =
        Gfni::affine(Gfni::multiply(sums.vectors[v], load(tables.places[v])), load(tables.back[v]));
  }
  return finish(sums, span);
}

}  // namespace flitlab::wire::simd
// NOLINTEND(portability-simd-intrinsics)

#endif
