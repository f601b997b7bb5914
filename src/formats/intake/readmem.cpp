// The files of $readmemh, $readmemb and $writememh (IEEE 1800 §21.4).

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <map>

#include "formats/intake/row.h"
#include "formats/intake/words.h"

namespace flitlab::formats::intake {
namespace {

/// Gives the words between comments.
class MemoryWords {
 public:
  void begin(std::string_view text, bool continued) {
    in_line_comment_ = in_line_comment_ && continued;
    text_ = text;
  }

  /// Empty at the end of the line.
  std::string_view next() {
    while (!text_.empty() && !in_line_comment_) {
      if (in_comment_) {
        const std::size_t end = text_.find("*/");
        in_comment_ = end == std::string_view::npos;
        text_.remove_prefix(in_comment_ ? text_.size() : end + 2);
      } else if (text_.starts_with("/*")) {
        in_comment_ = true;
        text_.remove_prefix(2);
      } else if (text_.starts_with("//") || text_.starts_with('#')) {
        in_line_comment_ = true;
      } else if (is_blank(text_.front())) {
        text_.remove_prefix(1);
      } else if (text_.starts_with(kNoBreakSpace)) {
        text_.remove_prefix(kNoBreakSpace.size());
      } else {
        std::size_t size = 1;
        while (size < text_.size() && (digit(text_[size]) <= kUnknownDigit || !ends_at(size))) ++size;
        const std::string_view word = text_.substr(0, size);
        text_.remove_prefix(size);
        return word;
      }
    }
    return {};
  }

  [[nodiscard]] bool in_comment() const { return in_comment_; }

 private:
  [[nodiscard]] bool ends_at(std::size_t at) const {
    return text_[at] == '/' || is_blank(text_[at]) || text_.substr(at).starts_with(kNoBreakSpace);
  }

  std::string_view text_;
  bool in_comment_ = false;
  bool in_line_comment_ = false;
};

struct MemoryStyle {
  std::size_t width = 8;
  /// Every word begins with 0x. Otherwise that is a zero and an unknown digit.
  bool prefixed = false;
};

/// The width is that of the widest word. One word that is wider than many which agree is taken for damaged.
MemoryStyle find_memory_style(const Lines& lines, unsigned radix) {
  constexpr std::size_t kWidest = 65'536;
  std::vector<std::string_view> found;
  MemoryWords words;
  for (const std::string_view line : head_lines(lines)) {
    words.begin(line, false);
    for (std::string_view word = words.next(); !word.empty(); word = words.next()) {
      const auto is_digit = [](char c) { return digit(c) <= kUnknownDigit || c == '_'; };
      if (std::ranges::all_of(word, is_digit)) found.push_back(word);
    }
  }
  MemoryStyle style{.prefixed = radix == 16 && std::ranges::all_of(found, has_hex_prefix)};
  std::map<std::size_t, std::size_t> counts;
  for (const std::string_view word : found) {
    const std::size_t digits = count_digits(word) - (style.prefixed ? 2 : 0);
    ++counts[(digits * static_cast<std::size_t>(std::countr_zero(radix)) + 7) / 8 * 8];
  }
  if (counts.size() == 2 && counts.rbegin()->second == 1 && counts.begin()->second > 1 &&
      counts.rbegin()->first == counts.begin()->first + 8) {
    counts.erase(counts.rbegin()->first);
  }
  if (!counts.empty()) style.width = std::clamp<std::size_t>(counts.rbegin()->first, 8, kWidest);
  return style;
}

class MemoryParser {
 public:
  MemoryParser(MemoryStyle style, unsigned radix, RowSink& sink)
      : style_{style}, radix_{radix}, sink_{sink} {}

  /// False if the rest of the line is not to be trusted.
  bool parse(std::uint64_t line, std::string_view word, std::string_view text) {
    if (word.starts_with('@')) {
      std::string digits{word.substr(1)};
      std::erase(digits, '_');
      const auto address = parse_unsigned(digits, 16);
      if (!address) return refuse(line, quote(word) + " is not an address in hex", text);
      if (next_ && address != next_) {
        ++jumps_;
        sink_.gap();
      }
      next_ = address;
      return true;
    }
    const std::string_view digits = style_.prefixed && has_hex_prefix(word) ? word.substr(2) : word;
    const Parsed parsed = parse_value(digits, radix_, style_.width, value_);
    next_ = next_.value_or(0) + 1;
    if (parsed == Parsed::kBadDigit) {
      return refuse(line, fmt::format("{} is not {}", quote(word), radix_ == 16 ? "hex" : "binary"), text);
    }
    if (parsed == Parsed::kTooWide) {
      return refuse(
          line,
          fmt::format("{} is wider than the words' {} bits; see --word-bits", quote(word), style_.width),
          text);
    }
    if (count_digits(digits) * static_cast<std::size_t>(std::countr_zero(radix_)) < style_.width &&
        short_words_++ == 0) {
      first_short_ = line;
    }
    row_.clear();
    row_.line = line;
    append_word(value_, row_);
    sink_.add(row_);
    return true;
  }

  void finish(bool width_given) {
    if (short_words_ != 0 && !width_given) {
      sink_.note(fmt::format(
          "Words were taken to have {} bits, which meant extending {}, first on line {}; see --word-bits.",
          style_.width, counted(short_words_, "shorter word"), first_short_));
    }
    if (jumps_ != 0) {
      sink_.note(
          fmt::format("The address jumps {}; the words were read in the file's order, with a gap there.",
                      counted(jumps_, "time")));
    }
  }

 private:
  bool refuse(std::uint64_t line, std::string_view cause, std::string_view text) {
    sink_.reject_text(line, cause, text);
    return false;
  }

  MemoryStyle style_;
  unsigned radix_;
  RowSink& sink_;
  Value value_;
  Row row_;
  std::optional<std::uint64_t> next_;
  std::uint64_t jumps_ = 0;
  std::uint64_t short_words_ = 0;
  std::uint64_t first_short_ = 0;
};

}  // namespace

void parse_readmem(Lines& lines, unsigned radix, const Options& options, RowSink& sink) {
  MemoryStyle style = find_memory_style(lines, radix);
  if (options.word_bits) style.width = *options.word_bits;
  MemoryParser parser{style, radix, sink};
  MemoryWords words;
  std::uint64_t comment_line = 0;
  while (!sink.done()) {
    const bool continued = lines.cut();
    const auto text = lines.next();
    if (!text) break;
    if (!words.in_comment()) comment_line = lines.number();
    words.begin(*text, continued);
    bool trusted = true;
    for (std::string_view word = words.next(); !word.empty(); word = words.next()) {
      trusted = trusted && parser.parse(lines.number(), word, *text);
    }
  }
  if (words.in_comment() && !sink.done()) sink.reject({comment_line, "this /* comment never ends"});
  parser.finish(options.word_bits.has_value());
}

}  // namespace flitlab::formats::intake
