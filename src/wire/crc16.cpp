#include "wire/crc16.h"

#include <array>
#include <cstddef>
#include <cstring>

#ifdef __x86_64__
#include <wmmintrin.h>
#endif

namespace flitlab::wire {
namespace {

constexpr std::uint32_t kPolynomial = 0x1F053;

/// value * x^power, modulo the polynomial.
constexpr std::uint32_t times_x(std::uint32_t value, unsigned power) {
  for (unsigned i = 0; i < power; ++i) value = value << 1U ^ ((value & 0x8000U) != 0 ? kPolynomial : 0);
  return value;
}

constexpr auto kByteRemainders = [] {
  std::array<std::uint16_t, 256> table{};
  for (unsigned byte = 0; byte < table.size(); ++byte) {
    table[byte] = static_cast<std::uint16_t>(times_x(byte, 16));
  }
  return table;
}();

#ifdef __x86_64__

/// Word i of the flit weighs x^(64 i), and the CRC adds x^16.
constexpr auto kWordWeights = [] {
  std::array<std::uint64_t, kPayloadBytes / 8> weights{};
  for (unsigned i = 0; i < weights.size(); ++i) weights[i] = times_x(1, (64 * i) + 16);
  return weights;
}();

/// The quotient of x^64 and the polynomial.
constexpr std::int64_t kReciprocal = [] {
  std::uint64_t quotient = 0;
  for (unsigned power = 0; power < 64; ++power) quotient = quotient << 1U | times_x(1, power) >> 15U;
  return static_cast<std::int64_t>(quotient);
}();

// NOLINTBEGIN(portability-simd-intrinsics): crc16_plain() is the portable twin.
__m128i load_pair(const void* words) {
  __m128i pair;
  std::memcpy(&pair, words, sizeof pair);
  return pair;
}

[[gnu::target("pclmul")]] std::uint16_t crc16_clmul(const Payload& payload) {
  __m128i sum = _mm_setzero_si128();
#pragma GCC unroll 4
  for (std::size_t word = 0; word < kWordWeights.size(); word += 2) {
    const __m128i words = load_pair(&payload[8 * word]);
    const __m128i weights = load_pair(&kWordWeights[word]);
    sum ^= _mm_clmulepi64_si128(words, weights, 0x00) ^ _mm_clmulepi64_si128(words, weights, 0x11);
  }
  // Fold the 79 bits to 64, then take the remainder by Barrett's method.
  constexpr std::int64_t kHighWeight = times_x(1, 64);
  sum ^= _mm_clmulepi64_si128(sum, _mm_cvtsi64_si128(kHighWeight), 0x01);
  const __m128i scaled = _mm_clmulepi64_si128(_mm_srli_epi64(sum, 16), _mm_cvtsi64_si128(kReciprocal), 0x00);
  sum ^= _mm_clmulepi64_si128(_mm_srli_si128(scaled, 6), _mm_cvtsi64_si128(kPolynomial), 0x00);
  return static_cast<std::uint16_t>(_mm_cvtsi128_si32(sum));
}
// NOLINTEND(portability-simd-intrinsics)

#endif

}  // namespace

std::uint16_t crc16_plain(const Payload& payload) {
  // Flit bit 511 is the highest power.
  std::uint16_t crc = 0;
  for (std::size_t byte = payload.size(); byte-- > 0;) {
    crc = static_cast<std::uint16_t>(crc << 8U ^ kByteRemainders[(crc >> 8U) ^ payload[byte]]);
  }
  return crc;
}

#ifdef __x86_64__
bool crc16_is_accelerated() { return __builtin_cpu_supports("pclmul"); }

std::uint16_t crc16(const Payload& payload) {
  return crc16_is_accelerated() ? crc16_clmul(payload) : crc16_plain(payload);
}
#else
bool crc16_is_accelerated() { return false; }

std::uint16_t crc16(const Payload& payload) { return crc16_plain(payload); }
#endif

}  // namespace flitlab::wire
