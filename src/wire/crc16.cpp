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

/// Everything is multiplied by this power of x, so that a remainder ends where a word does.
constexpr unsigned kScale = 48;

/// Word i of the flit weighs x^(64 i), and the CRC adds x^16.
constexpr auto kWordWeights = [] {
  std::array<std::uint64_t, kPayloadBytes / 8> weights{};
  for (unsigned i = 0; i < weights.size(); ++i)
    weights[i] = std::uint64_t{times_x(1, (64 * i) + 16)} << kScale;
  return weights;
}();

/// For Barrett's method: the quotient of x^80 and the polynomial, and the polynomial. Each lacks its x^64.
constexpr auto kBarrett = [] {
  std::uint64_t quotient = 0;
  for (unsigned power = 0; power < 80; ++power) quotient = quotient << 1U | times_x(1, power) >> 15U;
  return std::array{quotient, std::uint64_t{kPolynomial} << kScale};
}();

// NOLINTBEGIN(portability-simd-intrinsics): crc16_plain() is the portable twin.
__m128i load_pair(const void* words) {
  __m128i pair;
  std::memcpy(&pair, words, sizeof pair);
  return pair;
}

[[gnu::target("avx,pclmul")]] std::uint16_t crc16_clmul(const Payload& payload) {
  __m128i sum = _mm_setzero_si128();
#pragma GCC unroll 4
  for (std::size_t word = 0; word < kWordWeights.size(); word += 2) {
    const __m128i words = load_pair(&payload[8 * word]);
    const __m128i weights = load_pair(&kWordWeights[word]);
    sum ^= _mm_clmulepi64_si128(words, weights, 0x00) ^ _mm_clmulepi64_si128(words, weights, 0x11);
  }
  const __m128i barrett = load_pair(kBarrett.data());
  const __m128i quotient = sum ^ _mm_clmulepi64_si128(sum, barrett, 0x01);  // In the upper word.
  return static_cast<std::uint16_t>(
      _mm_extract_epi16(sum ^ _mm_clmulepi64_si128(quotient, barrett, 0x11), 3));
}
// NOLINTEND(portability-simd-intrinsics)

#endif

}  // namespace

[[gnu::noinline]] std::uint16_t crc16_plain(const Payload& payload) {
  // Flit bit 511 is the highest power.
  std::uint16_t crc = 0;
  for (std::size_t byte = payload.size(); byte-- > 0;) {
    crc = static_cast<std::uint16_t>(crc << 8U ^ kByteRemainders[(crc >> 8U) ^ payload[byte]]);
  }
  return crc;
}

#ifdef __x86_64__
bool crc16_is_accelerated() { return __builtin_cpu_supports("avx") && __builtin_cpu_supports("pclmul"); }

std::uint16_t crc16(const Payload& payload) {
  return crc16_is_accelerated() ? crc16_clmul(payload) : crc16_plain(payload);
}
#else
bool crc16_is_accelerated() { return false; }

std::uint16_t crc16(const Payload& payload) { return crc16_plain(payload); }
#endif

}  // namespace flitlab::wire
