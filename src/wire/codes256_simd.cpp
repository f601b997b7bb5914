#include "wire/codes256_simd.h"

#ifdef __x86_64__

#include <algorithm>
#include <utility>

#include "base/assert.h"
#include "wire/galois.h"

// NOLINTBEGIN(portability-simd-intrinsics): codes_by_table() is the portable twin.
namespace flitlab::wire {
namespace simd {
namespace {

constexpr std::size_t kFecVector = kVectors - 1;

const GaloisField& field_of(std::size_t vector) { return vector == kFecVector ? kFecField : kCrcField; }

/// The weight of a flit's byte in the sum that one half of a vector works on.
std::uint8_t weight(std::size_t vector, std::size_t half, std::size_t byte) {
  if (vector != kFecVector) return kCrcField.alpha(-static_cast<int>(((4 * half) + vector + 1) * byte));
  return half == 0 ? kFecField.alpha(84 - static_cast<int>(byte / 3)) : 1;
}

std::uint8_t chunk_factor(std::size_t vector, std::size_t half, std::size_t chunk) {
  return weight(vector, half, kChunkBytes * chunk);
}

std::uint8_t place_factor(std::size_t vector, std::size_t half, std::size_t place) {
  if (place == kChunkBytes) return 0;
  const GaloisField& field = field_of(vector);
  return field.alpha(field.log(weight(vector, half, place)) - field.log(weight(vector, half, 0)));
}

/// Calls make(vector, half, index in the half) for every byte.
template <typename Make>
PerVector per_vector(const Make& make) {
  PerVector vectors{};
  for (std::size_t vector = 0; vector < kVectors; ++vector) {
    for (std::size_t i = 0; i < 32; ++i) vectors[vector][i] = make(vector, i / 16, i % 16);
  }
  return vectors;
}

/// What each bit of the CRC's sums stands for. The first 64 bits of a span have independent sums, so
/// elimination finds the mix of them that sets one bit alone.
std::array<Codes256, 64> codes_by_bit_of_sums(Part256 part) {
  std::array<std::pair<std::uint64_t, Codes256>, 64> rows{};
  for (std::size_t bit = 0; bit < rows.size(); ++bit) {
    Flit256 flit;
    const std::size_t byte = crc_span(part).first + (bit / 8);
    flit.bytes[byte] = static_cast<std::uint8_t>(1U << (bit % 8));
    for (std::size_t sum = 0; sum < 8; ++sum) {
      rows[bit].first |= std::uint64_t{kCrcField.times(flit.bytes[byte], weight(sum % 4, sum / 4, byte))}
                         << (8 * sum);
    }
    const std::uint64_t crc = codes_plain(flit, part).crc;
    rows[bit].second = {crc, fec_of_crc(crc, part)};
  }
  for (std::size_t bit = 0; bit < rows.size(); ++bit) {
    const auto has_bit = [bit](const auto& row) { return ((row.first >> bit) & 1U) != 0; };
    const auto rest = std::span{rows}.subspan(bit);
    const auto pivot = std::ranges::find_if(rest, has_bit);
    ensure(pivot != rest.end(), "a Vandermonde matrix has an inverse");
    std::swap(*pivot, rows[bit]);
    for (auto& row : rows) {
      if (&row == &rows[bit] || !has_bit(row)) continue;
      row.first ^= rows[bit].first;
      row.second ^= rows[bit].second;
    }
  }
  std::array<Codes256, 64> codes;
  std::ranges::transform(rows, codes.begin(), [](const auto& row) { return row.second; });
  return codes;
}

SpanTables span_tables(Part256 part) {
  const CrcSpan& span = crc_span(part);
  SpanTables tables{.first_chunk = span.first / kChunkBytes,
                    .end_chunk = ((span.first + span.size - 1) / kChunkBytes) + 1};
  for (std::size_t byte = span.first; byte < span.first + span.size; ++byte) {
    Bytes32& mask = tables.masks[byte / kChunkBytes];
    mask[byte % kChunkBytes] = mask[16 + (byte % kChunkBytes)] = 0xFF;
  }
  const auto by_bit = codes_by_bit_of_sums(part);
  for (std::size_t bit = 0; bit < by_bit.size(); ++bit) {
    for (unsigned value = 0; value < 16; ++value) {
      if (((value >> (bit % 4)) & 1U) != 0) tables.codes[bit / 4][value] ^= by_bit[bit];
    }
  }
  return tables;
}

std::array<SpanTables, 3> all_span_tables() {
  return {span_tables(Part256::kWhole), span_tables(Part256::kEvenHalf), span_tables(Part256::kOddHalf)};
}

struct Avx2Tables {
  struct Products {
    PerVector low;   ///< A chunk's factor times each value of a byte's low nibble.
    PerVector high;  ///< And of its high nibble.
  };
  std::array<Products, kChunks> chunks{};
  std::array<PerVector, 8> places{};  ///< Each place's factor times bit 7, 6, ... 0.
  std::array<SpanTables, 3> spans;
};

[[gnu::noinline]] Avx2Tables make_avx2_tables() {
  Avx2Tables tables{.spans = all_span_tables()};
  for (std::size_t chunk = 0; chunk < kChunks; ++chunk) {
    const auto products = [chunk](unsigned shift) {
      return per_vector([=](std::size_t vector, std::size_t half, std::size_t nibble) {
        return field_of(vector).times(chunk_factor(vector, half, chunk),
                                      static_cast<std::uint8_t>(nibble << shift));
      });
    };
    tables.chunks[chunk] = {products(0), products(4)};
  }
  for (unsigned step = 0; step < 8; ++step) {
    tables.places[step] = per_vector([step](std::size_t vector, std::size_t half, std::size_t place) {
      return field_of(vector).times(place_factor(vector, half, place),
                                    static_cast<std::uint8_t>(0x80U >> step));
    });
  }
  return tables;
}

/// Multiplication modulo 11Bh, the only polynomial that GF2P8MULB has.
std::uint8_t gfni_times(unsigned a, unsigned b) {
  unsigned product = 0;
  for (; b != 0; b >>= 1U, a = a << 1U ^ (a >= 0x80 ? 0x11BU : 0)) product ^= (b & 1U) != 0 ? a : 0;
  return static_cast<std::uint8_t>(product);
}

/// All fields of 256 elements are one, under other names.
struct Isomorphism {
  std::array<std::uint8_t, 256> there{};
  std::array<std::uint8_t, 256> back{};

  /// Tries each element as the image of alpha, until addition is preserved too.
  explicit Isomorphism(const GaloisField& field) {
    for (unsigned image = 2; !preserves_sums(); ++image) {
      std::uint8_t power = 1;
      for (int exponent = 0; exponent < GaloisField::kOrder; ++exponent, power = gfni_times(power, image)) {
        there[field.alpha(exponent)] = power;
        back[power] = field.alpha(exponent);
      }
    }
  }

  [[nodiscard]] bool preserves_sums() const {
    for (unsigned value = 0; value < there.size(); ++value) {
      if (there[value ^ 1U] != (there[value] ^ 1U)) return false;
    }
    return true;
  }
};

/// Byte `index` of the matrices with which GF2P8AFFINEQB computes a linear map: byte 7 makes bit 0.
template <typename Map>
std::uint8_t matrix_byte(std::size_t index, const Map& map) {
  unsigned row = 0;
  for (unsigned bit = 0; bit < 8; ++bit) {
    row |= ((unsigned{map(static_cast<std::uint8_t>(1U << bit))} >> (7 - (index % 8))) & 1U) << bit;
  }
  return static_cast<std::uint8_t>(row);
}

[[gnu::noinline]] GfniTables make_gfni_tables() {
  const Isomorphism crc{kCrcField};
  const Isomorphism fec{kFecField};
  const auto names = [&](std::size_t vector) -> const Isomorphism& {
    return vector == kFecVector ? fec : crc;
  };
  GfniTables tables{.spans = all_span_tables()};
  for (std::size_t chunk = 0; chunk < kChunks; ++chunk) {
    tables.chunks[chunk] = per_vector([&](std::size_t vector, std::size_t half, std::size_t index) {
      return matrix_byte(index, [&](std::uint8_t byte) {
        return names(vector).there[field_of(vector).times(byte, chunk_factor(vector, half, chunk))];
      });
    });
  }
  tables.places = per_vector([&](std::size_t vector, std::size_t half, std::size_t place) {
    return names(vector).there[place_factor(vector, half, place)];
  });
  tables.back = per_vector([&](std::size_t vector, std::size_t /*half*/, std::size_t index) {
    return matrix_byte(index, [&](std::uint8_t byte) { return names(vector).back[byte]; });
  });
  return tables;
}

struct GfniInstructions {
  [[gnu::target("avx2,gfni")]] static __m256i affine(__m256i bytes, __m256i matrices) {
    return _mm256_gf2p8affine_epi64_epi8(bytes, matrices, 0);
  }
  [[gnu::target("avx2,gfni")]] static __m256i multiply(__m256i a, __m256i b) {
    return _mm256_gf2p8mul_epi8(a, b);
  }
};

[[gnu::target("avx2"), gnu::always_inline]] inline Codes256 add_places(const Sums& sums,
                                                                       const SpanTables& span) {
  const auto& [v0, v1, v2, v3, groups] = sums.vectors;
  const __m256i pair01 = _mm256_unpacklo_epi8(v0, v1) ^ _mm256_unpackhi_epi8(v0, v1);
  const __m256i pair23 = _mm256_unpacklo_epi8(v2, v3) ^ _mm256_unpackhi_epi8(v2, v3);
  __m256i crc = _mm256_unpacklo_epi16(pair01, pair23) ^ _mm256_unpackhi_epi16(pair01, pair23);
  crc ^= _mm256_srli_si256(crc, 8);
  crc ^= _mm256_srli_si256(crc, 4);

  __m256i fec = groups ^ _mm256_srli_si256(groups, 6);
  fec ^= _mm256_srli_si256(fec, 3) ^ _mm256_srli_si256(groups, 12);
  fec = _mm256_shuffle_epi8(fec, _mm256_setr_epi64x(~std::int64_t{0xFFFFFF} | 0x000201, -1,
                                                    ~std::int64_t{0xFFFFFF} | 0x000201, -1));

  Codes256 codes{.fec = static_cast<std::uint64_t>(_mm256_extract_epi64(fec, 0)) |
                        static_cast<std::uint64_t>(_mm256_extract_epi64(fec, 2)) << 24U};
  const auto low = static_cast<std::uint32_t>(_mm256_extract_epi32(crc, 0));
  const auto high = static_cast<std::uint32_t>(_mm256_extract_epi32(crc, 4));
#pragma GCC unroll 8
  for (unsigned nibble = 0; nibble < 8; ++nibble) {
    codes ^= span.codes[nibble][(low >> (4 * nibble)) & 15U];
    codes ^= span.codes[8 + nibble][(high >> (4 * nibble)) & 15U];
  }
  return codes;
}

const Avx2Tables& avx2_tables() {
  static const Avx2Tables kTables = make_avx2_tables();
  return kTables;
}

/// A byte shuffle multiplies by a constant, a nibble at a time.
[[gnu::target("avx2"), gnu::always_inline]] inline void add_chunk(Sums& sums, __m256i bytes,
                                                                  const Avx2Tables::Products& products) {
  const __m256i nibble = _mm256_set1_epi8(0x0F);
  const __m256i low = bytes & nibble;
  const __m256i high = _mm256_srli_epi16(bytes, 4) & nibble;
#pragma GCC unroll 5
  for (std::size_t v = 0; v < kVectors; ++v) {
    sums.vectors[v] ^=
        _mm256_shuffle_epi8(load(products.low[v]), low) ^ _mm256_shuffle_epi8(load(products.high[v]), high);
    asm("" : "+x"(sums.vectors[v]));  // Or GCC puts the sums off, and runs out of registers.
  }
}

/// The sixteenth byte may be the next chunk's. Its place has a factor of zero.
template <Part256 Part>
[[gnu::target("avx2"), gnu::always_inline]] inline __m256i load_within(const Flit256& flit, std::size_t chunk,
                                                                       const SpanTables& span) {
  constexpr CrcSpan kSpan = crc_span(Part);
  const bool inside =
      kChunkBytes * chunk >= kSpan.first && kChunkBytes * (chunk + 1) <= kSpan.first + kSpan.size;
  return inside ? load_chunk(flit, chunk) : load_chunk(flit, chunk) & load(span.masks[chunk]);
}

template <Part256 Part>
[[gnu::target("avx2")]] Codes256 avx2_kernel(const Flit256& flit) {
  constexpr CrcSpan kSpan = crc_span(Part);
  constexpr std::size_t kEnd = kSpan.first + kSpan.size;
  const Avx2Tables& tables = avx2_tables();
  const SpanTables& span = tables.spans[static_cast<std::size_t>(Part)];
  Sums sums{};
  bool blank = true;
  // At low load a flit is mostly zeros, which add nothing. Two chunks are tested at once.
#pragma GCC unroll 9
  for (std::size_t chunk = kSpan.first / kChunkBytes; kChunkBytes * chunk < kEnd; chunk += 2) {
    const bool pair = kChunkBytes * (chunk + 1) < kEnd;
    const __m256i first = load_within<Part>(flit, chunk, span);
    const __m256i second = pair ? load_within<Part>(flit, chunk + 1, span) : _mm256_setzero_si256();
    if (_mm256_testz_si256(first | second, first | second) != 0) continue;
    blank = false;
    add_chunk(sums, first, tables.chunks[chunk]);
    if (pair) add_chunk(sums, second, tables.chunks[chunk + 1]);
  }
  if (blank) return {};

  // Each place has a factor of its own, so those are applied a bit at a time.
  Sums weighted{};
  __m256i zero = _mm256_setzero_si256();
  asm("" : "+x"(zero));  // Or GCC makes two instructions of each blend.
#pragma GCC unroll 5
  for (std::size_t v = 0; v < kVectors; ++v) {
    __m256i bits = sums.vectors[v];
#pragma GCC unroll 8
    for (const PerVector& factors : tables.places) {
      weighted.vectors[v] ^= _mm256_blendv_epi8(zero, load(factors[v]), bits);
      bits = _mm256_add_epi8(bits, bits);
      asm("" : "+x"(weighted.vectors[v]));
    }
  }
  return add_places(weighted, span);
}

}  // namespace

[[gnu::target("avx2")]] Codes256 finish(const Sums& sums, const SpanTables& span) {
  return add_places(sums, span);
}

const GfniTables& gfni_tables() {
  static const GfniTables kTables = make_gfni_tables();
  return kTables;
}

}  // namespace simd

Codes256 codes_by_avx2(const Flit256& flit, Part256 part) {
  if (part == Part256::kWhole) return simd::avx2_kernel<Part256::kWhole>(flit);
  return part == Part256::kEvenHalf ? simd::avx2_kernel<Part256::kEvenHalf>(flit)
                                    : simd::avx2_kernel<Part256::kOddHalf>(flit);
}

Codes256 codes_by_gfni(const Flit256& flit, Part256 part) {
  return simd::gfni_kernel<simd::GfniInstructions>(flit, part);
}

}  // namespace flitlab::wire
// NOLINTEND(portability-simd-intrinsics)

#endif
