#include "wire/codes256.h"

#include <algorithm>
#include <cstring>
#include <utility>
#include <vector>

#include "base/assert.h"
#include "base/bytes.h"
#include "wire/conventions256.h"
#include "wire/galois.h"

namespace flitlab::wire {
namespace {

constexpr std::size_t kGroups = 3;
constexpr int kSymbols = 84;  // In a group, without its two check bytes.

constexpr std::size_t check_index(std::size_t group) { return (group + 2) % kGroups; }
constexpr std::size_t parity_index(std::size_t group) { return kGroups + check_index(group); }

/// (x + a)(x + a^2)...(x + a^N), from x^0 up to x^N.
template <std::size_t N>
constexpr std::array<std::uint8_t, N + 1> generator() {
  std::array<std::uint8_t, N + 1> product{1};
  for (int root = 1; std::cmp_less_equal(root, N); ++root) {
    for (std::size_t power = N + 1; power-- > 0;) {
      product[power] = kCrcField.times(product[power], kCrcField.alpha(root));
      if (power > 0) product[power] ^= product[power - 1];
    }
  }
  return product;
}

/// The message, whose first byte is its highest power, times x^N, modulo the generator.
template <std::size_t N>
std::array<std::uint8_t, N> remainder(std::span<const std::uint8_t> message) {
  constexpr auto kGenerator = generator<N>();
  std::array<std::uint8_t, N> rest{};
  for (const std::uint8_t byte : message) {
    const std::uint8_t quotient = byte ^ rest.back();
    for (std::size_t power = N; power-- > 0;) {
      rest[power] = kCrcField.times(quotient, kGenerator[power]);
      if (power > 0) rest[power] ^= rest[power - 1];
    }
  }
  return rest;
}

std::uint64_t as_word(std::span<const std::uint8_t> bytes) {
  std::uint64_t word = 0;
  std::memcpy(&word, bytes.data(), bytes.size());
  return word;
}

/// The share in the FEC of `bytes` that lie at `first` in its message.
std::uint64_t fec_share(std::span<const std::uint8_t> bytes, std::size_t first) {
  std::array<std::uint8_t, kFecMessageBytes> message{};
  std::ranges::copy(bytes, std::span{message}.subspan(first).begin());
  return as_word(fec_plain(message));
}

/// What each value of each nibble of a span gives.
using NibbleCodes = std::vector<std::array<Codes256, 16>>;

NibbleCodes tabulate(Part256 part) {
  const CrcSpan& span = crc_span(part);
  NibbleCodes table(2 * span.size);
  for (std::size_t bit = 0; bit < 8 * span.size; ++bit) {
    Flit256 flit;
    flit.bytes[span.first + (bit / 8)] = static_cast<std::uint8_t>(1U << (bit % 8));
    const Codes256 of_bit = codes_plain(flit, part);
    for (unsigned value = 0; value < 16; ++value) {
      if (((value >> (bit % 4)) & 1U) != 0) table[bit / 4][value] ^= of_bit;
    }
  }
  return table;
}

}  // namespace

std::array<std::uint8_t, 8> crc8_plain(std::span<const std::uint8_t> message) {
  return remainder<8>(message);
}

std::array<std::uint8_t, 6> crc6_plain(std::span<const std::uint8_t> half) {
  std::array<std::uint8_t, 130> message{};
  ensure(half.size() <= message.size(), "a half fits the message of its CRC");
  std::ranges::copy(half, message.begin());
  return remainder<6>(message);
}

FecBytes fec_plain(std::span<const std::uint8_t> message) {
  ensure(message.size() == kFecMessageBytes, "the FEC covers 250 bytes");
  FecBytes fec{};
  for (std::size_t byte = 0; byte < message.size(); ++byte) {
    const int symbol = static_cast<int>(byte / kGroups);
    fec[check_index(byte % kGroups)] ^= kFecField.times(message[byte], kFecField.alpha(kSymbols - symbol));
    fec[parity_index(byte % kGroups)] ^= message[byte];
  }
  return fec;
}

bool fec_correct(std::span<std::uint8_t, kFlit256Bytes> word, const FecBytes& syndromes) {
  bool located = true;
  for (std::size_t group = 0; group < kGroups; ++group) {
    const std::uint8_t check = syndromes[check_index(group)];
    const std::uint8_t parity = syndromes[parity_index(group)];
    if (check == 0 || parity == 0) {  // No error, or one in a check byte.
      word[kFecMessageBytes + check_index(group)] ^= check;
      word[kFecMessageBytes + parity_index(group)] ^= parity;
      continue;
    }
    const int symbol = kSymbols - ((kFecField.log(check) - kFecField.log(parity) + GaloisField::kOrder) %
                                   GaloisField::kOrder);
    // Symbol 83 of groups 1 and 2 is a zero that is not sent.
    if (symbol < 0 || (kGroups * static_cast<std::size_t>(symbol)) + group >= kFecMessageBytes) {
      located = false;
    } else {
      word[(kGroups * static_cast<std::size_t>(symbol)) + group] ^= parity;
    }
  }
  return located;
}

std::uint64_t fec_of_crc(std::uint64_t crc, Part256 part) {
  std::array<std::uint8_t, sizeof crc> bytes{};
  store(bytes, crc);
  const CrcSpan& span = crc_span(part);
  return fec_share(std::span{bytes}.first(span.crc_size),
                   part == Part256::kOddHalf ? kConventions256.odd_crc_in_fec : span.crc_at);
}

Codes256 codes_plain(const Flit256& flit, Part256 part) {
  const CrcSpan& span = crc_span(part);
  const auto message = std::span{flit.bytes}.subspan(span.first, span.size);
  std::uint64_t crc = 0;
  if (part == Part256::kWhole) {
    crc = as_word(crc8_plain(message));
  } else {
    auto coefficients = crc6_plain(message);
    if (!kConventions256.crc6_lowest_power_first) std::ranges::reverse(coefficients);
    crc = as_word(coefficients);
  }
  return {crc, fec_share(message, span.first) ^ fec_of_crc(crc, part)};
}

Codes256 codes_by_table(const Flit256& flit, Part256 part) {
  static const std::array kTables{tabulate(Part256::kWhole), tabulate(Part256::kEvenHalf),
                                  tabulate(Part256::kOddHalf)};
  const NibbleCodes& table = kTables[static_cast<std::size_t>(part)];
  const CrcSpan& span = crc_span(part);
  Codes256 sum;
  // At low load a flit is mostly zeros, which add nothing.
  for (std::size_t at = 0; at < span.size; at += 8) {
    auto word = load<std::uint64_t>(std::span{flit.bytes}.subspan(span.first + at));
    if (span.size - at < 8) word &= (std::uint64_t{1} << (8 * (span.size - at))) - 1;
    for (std::size_t nibble = 2 * at; word != 0; word >>= 8U, nibble += 2) {
      sum ^= table[nibble][word & 15U];
      sum ^= table[nibble + 1][(word >> 4U) & 15U];
    }
  }
  return sum;
}

}  // namespace flitlab::wire
