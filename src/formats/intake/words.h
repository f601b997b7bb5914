#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/bytes.h"
#include "formats/intake/row.h"

// Characters, numbers and phrases that the parsers share.

namespace flitlab::formats::intake {

inline constexpr std::uint8_t kUnknownDigit = 16;
inline constexpr std::uint8_t kSeparator = 17;
inline constexpr std::uint8_t kOtherCharacter = 18;

inline constexpr std::string_view kNoBreakSpace = "\xC2\xA0";

inline constexpr auto kDigits = [] {
  std::array<std::uint8_t, 256> table{};
  table.fill(kOtherCharacter);
  const auto set = [&table](char c, std::uint8_t value) { table[static_cast<unsigned char>(c)] = value; };
  for (std::uint8_t i = 0; i < 16; ++i) {
    set(std::string_view{"0123456789abcdef"}[i], i);
    set(std::string_view{"0123456789ABCDEF"}[i], i);
  }
  for (const char c : std::string_view{"xXzZ?"}) set(c, kUnknownDigit);
  for (const char c : std::string_view{" \t\f\v,:;-\"{}[]"}) set(c, kSeparator);
  return table;
}();

/// A hex digit's value, or one of the three classes above.
constexpr std::uint8_t digit(char c) { return kDigits[static_cast<unsigned char>(c)]; }
constexpr bool is_blank(char c) { return c == ' ' || c == '\t' || c == '\f' || c == '\v'; }
constexpr bool has_hex_prefix(std::string_view word) {
  return word.size() > 2 && word[0] == '0' && (word[1] == 'x' || word[1] == 'X');
}

/// A number of any width, with its lowest byte first.
struct Value {
  Bytes bits;
  Bytes unknown;
};

enum class Parsed : std::uint8_t { kOk, kBadDigit, kTooWide };

/// As Verilog reads it: `_` is ignored, and a short number is extended with zeros, or with its first digit if
/// that is unknown. A decimal one may be negative.
Parsed parse_value(std::string_view text, unsigned radix, std::size_t width, Value& value);
/// Adds `value` to `row` as one word, its highest byte first.
void append_word(const Value& value, Row& row);
/// Adds the hex digits at the start of `text`, two to a byte, and gives how many it took.
inline std::size_t append_pairs(std::string_view text, Bytes& bytes) {
  std::size_t at = 0;
  for (; at + 1 < text.size(); at += 2) {
    const unsigned high = digit(text[at]);
    const unsigned low = digit(text[at + 1]);
    if ((high | low) >= kUnknownDigit) break;
    bytes.push_back(static_cast<std::uint8_t>(high << 4U | low));
  }
  return at;
}
/// Those that are not `_`.
std::size_t count_digits(std::string_view word);
/// None unless all of `text` is digits.
std::optional<std::uint64_t> parse_unsigned(std::string_view text, int radix);

std::string_view trimmed(std::string_view text);
/// Takes the first run of characters that are not blank off `text`.
std::string_view take_word(std::string_view& text);
/// The first lines that are not blank, trimmed. They last as long as head() does.
std::vector<std::string_view> head_lines(const Lines& lines);

/// In quotes, safe to print, and cut short if long.
std::string quote(std::string_view text);
/// "1 byte", "2 bytes".
std::string counted(std::uint64_t count, std::string_view noun);

}  // namespace flitlab::formats::intake
