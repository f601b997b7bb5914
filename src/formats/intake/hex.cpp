// Hex as people type and paste it.

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "formats/intake/code_8b10b.h"
#include "formats/intake/row.h"
#include "formats/intake/words.h"
#include "formats/quantity.h"
#include "formats/text.h"
#include "wire/signal.h"

namespace flitlab::formats::intake {
namespace {

constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";  // Within files that were joined.

/// Whether a word ends before `text`.
bool ends_word(std::string_view text) {
  const char c = text.front();
  return digit(c) == kSeparator || c == '#' || c == '/' || c == '\\' || text.starts_with(kNoBreakSpace);
}

std::string_view first_word(std::string_view text) {
  std::size_t size = 1;
  while (size < text.size() && !ends_word(text.substr(size))) ++size;
  return text.substr(0, size);
}

std::optional<WideSymbol> find_notation(const Lines& lines) {
  for (std::string_view line : head_lines(lines)) {
    while (!line.empty() && line.front() != '#' && line.front() != '/') {
      const std::string_view word = digit(line.front()) == kSeparator ? line.substr(0, 1) : first_word(line);
      if (const auto notation = notation_of_com(word)) return notation;
      line.remove_prefix(word.size());
    }
  }
  return std::nullopt;
}

class HexParser {
 public:
  HexParser(const Lines& lines, const Options& options)
      : word_bits_{options.word_bits},
        notation_{options.raw_lanes || options.content == Content::kOrderedSets ||
                          options.content == Content::kLink
                      ? find_notation(lines)
                      : std::nullopt} {}

  /// False if `cause()` says what is wrong. `continued`: the text is a later piece of a very long line.
  bool parse(std::string_view text, bool continued, Row& row) {
    row.clear();
    lone_digit_ = {};
    if (!continued) {
      in_line_comment_ = false;
      static_cast<Origin&>(row) = {.line = row.line};
      if (!in_comment_ && !take_labels(text, row)) return false;
    }
    while (!text.empty() && !in_line_comment_) {
      if (!in_comment_ && !word_bits_ && !notation_) take_plain_words(text, row);
      if (!text.empty() && !skip_between_words(text) && !take_other_word(text, row)) return false;
    }
    // A lone digit is a byte among bytes, and could be anything among longer words.
    return lone_digit_.empty() || row.word_ends.size() == row.bytes.size() || odd(lone_digit_);
  }

  [[nodiscard]] const std::string& cause() const { return cause_; }
  [[nodiscard]] bool in_comment() const { return in_comment_; }
  [[nodiscard]] std::uint64_t bad_codes() const { return bad_codes_; }

 private:
  bool refuse(std::string cause) {
    cause_ = std::move(cause);
    return false;
  }

  bool odd(std::string_view word) {
    return refuse(
        fmt::format("{} has an odd number of digits; write two for each byte, or give --word-bits if leading "
                    "zeros are left out",
                    quote(word)));
  }

  static constexpr std::size_t kReach = 24;  // Of a label.

  /// One word in lower case, or two joined: "lane 3" and "12 ns".
  static std::string take_label(std::string_view& text) {
    const auto take = [](std::string_view& from) {
      std::string_view word = take_word(from);
      if (word.ends_with(':') || word.ends_with(',')) word.remove_suffix(1);
      return lower_case(word.substr(0, kReach));
    };
    std::string word = take(text);
    std::string_view further = text;
    if (const std::string next = take(further); word == "lane" || (next.size() <= 3 && next.ends_with('s'))) {
      word += next;
      text = further;
    }
    return word;
  }

  /// "12.5ns down lane 3:", or any of the three.
  bool take_labels(std::string_view& text, Row& row) {
    if (std::ranges::none_of(text.substr(0, kReach), [](char c) { return digit(c) == kOtherCharacter; })) {
      return refuse_offset(text);
    }
    for (;;) {
      std::string_view rest = text;
      const std::string word = take_label(rest);
      const double time =
          word.ends_with('s') ? parse_femtoseconds(word).value_or(std::nan("")) : std::nan("");
      if (word == "down" || word == "up") {
        row.way = word == "up" ? Direction::kUp : Direction::kDown;
      } else if (word.starts_with("lane")) {
        const auto lane = parse_unsigned(std::string_view{word}.substr(4), 10).value_or(wire::kMaxLanes);
        if (lane >= wire::kMaxLanes) return refuse("expected a lane from 0 to 15 after 'lane'");
        row.lane = static_cast<unsigned>(lane);
      } else if (!std::isnan(time)) {
        if (std::abs(time) > static_cast<double>(kEndOfTime.time_since_epoch().count())) {
          return refuse(fmt::format("the time {} is more than an hour", quote(word)));
        }
        row.at = Instant{Duration{std::llround(time)}};
      } else {
        return refuse_offset(text);
      }
      text = rest;
    }
  }

  /// "0010: 55 55" must not give its offset as two more bytes.
  bool refuse_offset(std::string_view text) {
    const std::size_t colon = text.find(':');
    if (colon == std::string_view::npos || colon + 1 == text.size() || !is_blank(text[colon + 1]))
      return true;
    std::string_view offset = trimmed(text.substr(0, colon));
    if (has_hex_prefix(offset)) offset.remove_prefix(2);
    std::string_view rest = text.substr(colon + 1);
    if (!parse_unsigned(offset, 16) || take_word(rest).ends_with(':')) return true;
    return refuse(fmt::format("{} looks like an offset; if the file is a dump, give --format dump",
                              quote(text.substr(0, colon + 1))));
  }

  /// Nearly all of a large file: whole bytes, perhaps after 0x, between separators.
  static void take_plain_words(std::string_view& text, Row& row) {
    std::string_view rest = text;
    while (!rest.empty()) {
      if (digit(rest.front()) == kSeparator) {
        rest.remove_prefix(1);
        continue;
      }
      const std::size_t before = row.bytes.size();
      const std::size_t prefix = has_hex_prefix(rest) ? 2 : 0;
      const std::size_t size = prefix + append_pairs(rest.substr(prefix), row.bytes);
      if (size == prefix || (size < rest.size() && digit(rest[size]) != kSeparator)) {
        row.bytes.resize(before);
        break;
      }
      row.end_word();
      rest.remove_prefix(size);
    }
    text = rest;
  }

  bool skip_between_words(std::string_view& text) {
    std::size_t size = 0;
    if (in_comment_) {
      const std::size_t end = text.find("*/");
      in_comment_ = end == std::string_view::npos;
      size = in_comment_ ? text.size() : end + 2;
    } else if (text.starts_with("/*")) {
      in_comment_ = true;
      size = 2;
    } else if (text.starts_with('#') || text.starts_with("//")) {
      in_line_comment_ = true;
      size = text.size();
    } else if (digit(text.front()) == kSeparator) {
      size = 1;
    } else {
      for (const std::string_view mark : {kNoBreakSpace, kByteOrderMark}) {
        if (text.starts_with(mark)) size = mark.size();
      }
    }
    text.remove_prefix(size);
    return size != 0;
  }

  bool take_other_word(std::string_view& text, Row& row) {
    const std::string_view word = first_word(text);
    text.remove_prefix(word.size());
    if (const auto symbol = named_symbol(word)) {
      row.bytes.push_back(*symbol);
      row.end_word();
      return true;
    }
    std::string_view digits = word;
    std::optional<std::size_t> width = word_bits_;
    const bool prefixed = take_prefix(digits, width);
    if (notation_ && digits.size() <= 3) return take_wide_symbol(word, digits, row);
    const std::size_t count = count_digits(digits);
    const Parsed parsed = parse_value(digits, 16, width.value_or((count + 1) / 2 * 8), value_);
    if (word == "*")
      return refuse("'*' stands for repeated lines, and no offsets say how many; dump with -v");
    if (parsed == Parsed::kBadDigit) return refuse(fmt::format("{} is not hex", quote(word)));
    if (parsed == Parsed::kTooWide)
      return refuse(fmt::format("{} has more than {} bits", quote(word), *width));
    if (width && *width % 8 != 0) return refuse(fmt::format("{} is not whole bytes", quote(word)));
    if (!width && count % 2 != 0) {
      if (count != 1 || !prefixed) return odd(word);
      lone_digit_ = word;
    }
    append_word(value_, row);
    return true;
  }

  /// 0x55, \x55, 55h, 'h55 and 8'h55.
  static bool take_prefix(std::string_view& digits, std::optional<std::size_t>& width) {
    constexpr std::uint64_t kWidest = 65'536;
    if (has_hex_prefix(digits) || digits.starts_with("\\x")) {
      digits.remove_prefix(2);
      return true;
    }
    if (digits.ends_with('h') || digits.ends_with('H')) {
      digits.remove_suffix(1);
      return true;
    }
    const std::size_t mark = std::min(digits.find("'h"), digits.find("'H"));
    if (mark == std::string_view::npos) return false;
    if (mark != 0) {
      const auto bits = parse_unsigned(digits.substr(0, mark), 10).value_or(0);
      if (bits == 0 || bits > kWidest) return false;
      width = bits;
    }
    digits.remove_prefix(mark + 2);
    return true;
  }

  bool take_wide_symbol(std::string_view word, std::string_view digits, Row& row) {
    const Parsed parsed = parse_value(digits, 16, 16, value_);
    if (parsed != Parsed::kOk) return refuse(fmt::format("{} is not hex", quote(word)));
    std::optional<std::uint8_t> symbol;
    if (load<std::uint16_t>(value_.unknown) == 0) {
      symbol = decode_symbol(load<std::uint16_t>(value_.bits), *notation_);
      if (!symbol) ++bad_codes_;
    }
    value_.bits.assign(1, symbol.value_or(0));
    value_.unknown.assign(1, symbol ? 0 : 0xFF);
    append_word(value_, row);
    return true;
  }

  std::optional<std::size_t> word_bits_;
  std::optional<WideSymbol> notation_;
  bool in_comment_ = false;
  bool in_line_comment_ = false;
  std::string_view lone_digit_;
  Value value_;
  std::string cause_;
  std::uint64_t bad_codes_ = 0;
};

}  // namespace

void parse_hex(Lines& lines, const Options& options, RowSink& sink) {
  HexParser parser{lines, options};
  Row row;
  std::uint64_t comment_line = 0;
  while (!sink.done()) {
    const bool continued = lines.cut();
    const auto text = lines.next();
    if (!text) break;
    row.line = lines.number();
    if (!parser.in_comment()) comment_line = row.line;
    if (!parser.parse(*text, continued, row)) {
      sink.reject_text(row.line, parser.cause(), *text);
    } else if (!row.bytes.empty()) {
      sink.add(row);
    }
  }
  if (parser.in_comment() && !sink.done()) sink.reject({comment_line, "this /* comment never ends"});
  if (parser.bad_codes() != 0) {
    sink.note(fmt::format("Taken as unknown, for being no 8b/10b code: {}.",
                          counted(parser.bad_codes(), "symbol")));
  }
}

}  // namespace flitlab::formats::intake
