#include "formats/intake/code_8b10b.h"

#include <array>
#include <bit>
#include <string>
#include <utility>

#include "formats/intake/words.h"
#include "formats/text.h"
#include "wire/ordered_set.h"

namespace flitlab::formats::intake {
namespace {

// PCIe 6.2 Appendix B: abcdei and fghj at negative running disparity.
constexpr std::array<unsigned, 32> kSixBits{
    0b100111, 0b011101, 0b101101, 0b110001, 0b110101, 0b101001, 0b011001, 0b111000,
    0b111001, 0b100101, 0b010101, 0b110100, 0b001101, 0b101100, 0b011100, 0b010111,
    0b011011, 0b100011, 0b010011, 0b110010, 0b001011, 0b101010, 0b011010, 0b111010,
    0b110011, 0b100110, 0b010110, 0b110110, 0b001110, 0b101110, 0b011110, 0b101011};
constexpr std::array<unsigned, 8> kFourBits{0b1011, 0b1001, 0b0101, 0b1100, 0b1101, 0b1010, 0b0110, 0b1110};
constexpr unsigned kSixOfK28 = 0b001111;
constexpr unsigned kAlternateSeven = 0b0111;

/// A sub-block that is not balanced has its complement for the other disparity, and so has that of `paired`.
template <std::size_t N>
std::optional<unsigned> find_block(const std::array<unsigned, N>& codes, int bits, unsigned paired,
                                   unsigned code) {
  for (unsigned value = 0; value < N; ++value) {
    const bool twofold = 2 * std::popcount(codes[value]) != bits || value == paired;
    if (code == codes[value] || (twofold && (code ^ codes[value]) == (1U << bits) - 1)) return value;
  }
  return std::nullopt;
}

}  // namespace

std::optional<WideSymbol> notation_of_com(std::string_view word) {
  if (has_hex_prefix(word)) word.remove_prefix(2);
  const auto code = word.size() == 3 ? parse_unsigned(word, 16).value_or(0) : 0;
  if (code == 0x1BC) return WideSymbol::kFlagged;
  if (code == 0x17C || code == 0x283) return WideSymbol::kLowFirst;
  if (code == 0x0FA || code == 0x305) return WideSymbol::kHighFirst;
  return std::nullopt;
}

std::optional<std::uint8_t> decode_symbol(unsigned code, WideSymbol notation) {
  if (code >= (notation == WideSymbol::kFlagged ? 0x200U : 0x400U)) return std::nullopt;
  if (notation == WideSymbol::kFlagged) return static_cast<std::uint8_t>(code);
  if (notation == WideSymbol::kLowFirst) {
    const unsigned given = std::exchange(code, 0);
    for (unsigned bit = 0; bit < 10; ++bit) code = code << 1U | ((given >> bit) & 1U);
  }
  if (code >> 4U == (kSixOfK28 ^ 0x3FU)) code ^= 0x3FFU;
  const unsigned six = code >> 4U;
  const unsigned four = code & 0xFU;
  const auto low = six == kSixOfK28 ? 28U : find_block(kSixBits, 6, 7, six);
  const bool alternate = four == kAlternateSeven || four == (kAlternateSeven ^ 0xFU);
  const auto high = alternate ? 7U : find_block(kFourBits, 4, 3, four);
  if (!low || !high || std::popcount(code) < 4 || std::popcount(code) > 6) return std::nullopt;
  return static_cast<std::uint8_t>(*high << 5U | *low);
}

std::optional<std::uint8_t> named_symbol(std::string_view word) {
  constexpr auto kNames = std::to_array<std::pair<std::string_view, std::uint8_t>>(
      {{"com", wire::kCom}, {"pad", wire::kPad}, {"skp", 0x1C}, {"fts", 0x3C}, {"idl", 0x7C}, {"eie", 0xFC}});
  if (word.size() < 3 || word.size() > 5) return std::nullopt;
  const std::string lower = lower_case(word);
  for (const auto& [name, symbol] : kNames) {
    if (lower == name) return symbol;
  }
  const std::string_view rest = word.substr(1);
  if (const auto byte = parse_unsigned(rest, 16); byte && lower[0] == 'k' && rest.size() == 2) {
    return static_cast<std::uint8_t>(*byte);
  }
  if ((lower[0] != 'k' && lower[0] != 'd') || rest[rest.size() - 2] != '.') return std::nullopt;
  const auto low = parse_unsigned(rest.substr(0, rest.size() - 2), 10).value_or(32);
  const unsigned high = digit(rest.back());
  if (low >= 32 || high >= 8) return std::nullopt;
  return static_cast<std::uint8_t>(high << 5U | low);
}

}  // namespace flitlab::formats::intake
