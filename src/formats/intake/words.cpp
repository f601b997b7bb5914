#include "formats/intake/words.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <charconv>
#include <memory>

#include "formats/text.h"

namespace flitlab::formats::intake {
namespace {

/// Clears the bits from `width` up, and gives whether any was set.
bool clip(Bytes& bytes, std::size_t width) {
  bool lost = false;
  for (std::size_t i = width / 8; i < bytes.size(); ++i) {
    const unsigned kept = i == width / 8 ? (1U << (width % 8)) - 1 : 0;
    lost = lost || (bytes[i] & ~kept) != 0;
    bytes[i] = static_cast<std::uint8_t>(bytes[i] & kept);
  }
  bytes.resize((width + 7) / 8);
  return lost;
}

Parsed parse_bits(std::string_view text, unsigned radix, std::size_t width, Value& value) {
  const auto put = [](Bytes& into, std::size_t bit, unsigned bits) {
    into[bit / 8] |= static_cast<std::uint8_t>(bits << (bit % 8));
    into[bit / 8 + 1] |= static_cast<std::uint8_t>(bits << (bit % 8) >> 8U);
  };
  const auto step = static_cast<std::size_t>(std::countr_zero(radix));
  std::size_t bit = 0;
  unsigned last = 0;
  bool too_wide = false;
  for (std::size_t i = text.size(); i-- > 0;) {
    if (text[i] == '_') continue;
    last = digit(text[i]);
    if (last >= radix && last != kUnknownDigit) return Parsed::kBadDigit;
    if (bit >= width) {
      too_wide = too_wide || last % kUnknownDigit != 0;
    } else if (last == kUnknownDigit) {
      put(value.unknown, bit, radix - 1);
    } else {
      put(value.bits, bit, last);
    }
    bit += step;
  }
  if (bit == 0) return Parsed::kBadDigit;
  for (; last == kUnknownDigit && bit < width; ++bit) put(value.unknown, bit, 1);
  return too_wide ? Parsed::kTooWide : Parsed::kOk;
}

Parsed parse_decimal(std::string_view text, std::size_t width, Value& value) {
  const bool negative = text.starts_with('-');
  if (negative) text.remove_prefix(1);
  if (text.empty()) return Parsed::kBadDigit;
  if (std::ranges::all_of(text, [](char c) { return digit(c) == kUnknownDigit; })) {
    std::ranges::fill(value.unknown, 0xFF);
    return Parsed::kOk;
  }
  const auto multiply_add = [&value](unsigned factor, unsigned carry) {
    for (std::uint8_t& byte : value.bits) {
      carry += byte * factor;
      byte = static_cast<std::uint8_t>(carry);
      carry >>= 8U;
    }
    return carry == 0;
  };
  for (const char c : text) {
    if (digit(c) >= 10) return Parsed::kBadDigit;
    if (!multiply_add(10, digit(c))) return Parsed::kTooWide;
  }
  if (clip(value.bits, width)) return Parsed::kTooWide;
  if (!negative) return Parsed::kOk;
  for (std::uint8_t& byte : value.bits) byte = static_cast<std::uint8_t>(~byte);
  const bool zero = !multiply_add(1, 1);
  clip(value.bits, width);
  return zero || (value.bits.back() >> ((width - 1) % 8)) != 0 ? Parsed::kOk : Parsed::kTooWide;
}

}  // namespace

Parsed parse_value(std::string_view text, unsigned radix, std::size_t width, Value& value) {
  value.bits.clear();
  if (radix == 16 && width % 8 == 0 && width != 0 && text.size() * 4 == width &&
      append_pairs(text, value.bits) == text.size()) {
    std::ranges::reverse(value.bits);
    value.unknown.assign(value.bits.size(), 0);
    return Parsed::kOk;
  }
  value.bits.assign(width / 8 + 2, 0);
  value.unknown.assign(width / 8 + 2, 0);
  const Parsed parsed =
      radix == 10 ? parse_decimal(text, width, value) : parse_bits(text, radix, width, value);
  clip(value.unknown, width);
  return clip(value.bits, width) && parsed == Parsed::kOk ? Parsed::kTooWide : parsed;
}

void append_word(const Value& value, Row& row) {
  std::uint8_t any_unknown = 0;
  for (const std::uint8_t mask : value.unknown) any_unknown |= mask;
  if (any_unknown != 0) {
    row.unknown.resize(row.bytes.size());
    row.unknown.insert(row.unknown.end(), value.unknown.rbegin(), value.unknown.rend());
  }
  row.bytes.insert(row.bytes.end(), value.bits.rbegin(), value.bits.rend());
  row.end_word();
}

std::size_t count_digits(std::string_view word) {
  return word.size() - static_cast<std::size_t>(std::ranges::count(word, '_'));
}

std::optional<std::uint64_t> parse_unsigned(std::string_view text, int radix) {
  std::uint64_t value = 0;
  const char* const end = std::to_address(text.end());
  const auto parsed = std::from_chars(std::to_address(text.begin()), end, value, radix);
  return parsed.ec == std::errc{} && parsed.ptr == end ? std::optional{value} : std::nullopt;
}

std::string_view trimmed(std::string_view text) {
  while (!text.empty() && is_blank(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_blank(text.back())) text.remove_suffix(1);
  return text;
}

std::string_view take_word(std::string_view& text) {
  while (!text.empty() && is_blank(text.front())) text.remove_prefix(1);
  std::size_t size = 0;
  while (size < text.size() && !is_blank(text[size])) ++size;
  const std::string_view word = text.substr(0, size);
  text.remove_prefix(size);
  return word;
}

std::vector<std::string_view> head_lines(const Lines& lines) {
  std::vector<std::string_view> found;
  for (std::string_view rest = lines.head(); !rest.empty();) {
    const auto size = static_cast<std::size_t>(
        std::ranges::find_if(rest, [](char c) { return c == '\n' || c == '\r'; }) - rest.begin());
    const std::string_view line = trimmed(rest.substr(0, size));
    const bool whole = size < rest.size() || lines.short_file();
    if (!line.empty() && (whole || found.empty())) found.push_back(line);
    rest.remove_prefix(std::min(size + 1, rest.size()));
  }
  return found;
}

std::string quote(std::string_view text) {
  constexpr std::size_t kMostShown = 40;
  return fmt::format("'{}{}'", printable(text.substr(0, kMostShown)), text.size() > kMostShown ? "..." : "");
}

std::string counted(std::uint64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

}  // namespace flitlab::formats::intake
