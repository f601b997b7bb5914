#pragma once

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

// Picking words out of what the kernel and lspci print.

namespace flitlab::formats::decode {

inline bool has(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

/// What follows the first `mark`.
inline std::optional<std::string_view> after(std::string_view text, std::string_view mark) {
  const std::size_t at = text.find(mark);
  return at == std::string_view::npos ? std::nullopt : std::optional{text.substr(at + mark.size())};
}

/// Without the colours of a terminal, and with spaces for the no-break spaces of a web page or a mail.
inline std::string as_printed(std::string_view line) {
  std::string text;
  while (!line.empty()) {
    std::size_t size = 1;
    if (line.starts_with("\x1b[")) {
      size = std::min(line.find_first_not_of("0123456789;", 2), line.size() - 1) + 1;
    } else if (line.starts_with("\xC2\xA0")) {
      text += ' ';
      size = 2;
    } else {
      text += line.front();
    }
    line.remove_prefix(size);
  }
  return text;
}

inline std::string_view without_spaces(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(' '), text.size()));
  return text.substr(0, text.find_last_not_of(' ') + 1);
}

/// Removes the first word from `text`. Empty at the end.
inline std::string_view take_word(std::string_view& text, std::string_view separators = " \t") {
  text.remove_prefix(std::min(text.find_first_not_of(separators), text.size()));
  const std::string_view word = text.substr(0, text.find_first_of(separators));
  text.remove_prefix(word.size());
  return word;
}

/// All of `word`. In hex it may begin with "0x".
inline std::optional<std::uint32_t> whole_word(std::string_view word, int base = 16) {
  if (base == 16 && (word.starts_with("0x") || word.starts_with("0X"))) word.remove_prefix(2);
  std::uint32_t value = 0;
  const char* const end = std::to_address(word.end());
  const auto parsed = std::from_chars(std::to_address(word.begin()), end, value, base);
  return parsed.ec == std::errc{} && parsed.ptr == end ? std::optional{value} : std::nullopt;
}

struct FunctionAddress {
  std::uint32_t domain = 0;
  std::uint32_t bus = 0;
  std::uint32_t function = 0;
};

/// "21:00.0" or "0000:21:00.0".
inline std::optional<FunctionAddress> function_address(std::string_view word) {
  constexpr std::size_t kShort = 7;
  if (word.size() < kShort) return std::nullopt;
  const std::string_view domain = word.substr(0, word.size() - kShort);
  const std::string_view rest = word.substr(domain.size());
  if (rest[2] != ':' || rest[5] != '.' || !whole_word(rest.substr(3, 2))) return std::nullopt;
  if (!domain.empty() && !domain.ends_with(':')) return std::nullopt;
  const auto number = whole_word(domain.empty() ? "0" : domain.substr(0, domain.size() - 1));
  const auto bus = whole_word(rest.substr(0, 2));
  const auto function = whole_word(rest.substr(6), 8);
  return number && bus && function ? std::optional{FunctionAddress{*number, *bus, *function}} : std::nullopt;
}

}  // namespace flitlab::formats::decode
