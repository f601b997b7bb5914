// The output of xxd, hexdump, od and their like: an offset, bytes, and perhaps those bytes again as text.

#include <fmt/core.h>

#include <algorithm>

#include "formats/intake/row.h"
#include "formats/intake/words.h"

namespace flitlab::formats::intake {
namespace {

constexpr std::uint64_t kMostRepeated = std::uint64_t{16} << 20U;

struct DumpLine {
  enum class Text : std::uint8_t { kNone, kEither, kAsWritten, kSwapped };

  std::string_view offset;
  bool colon = false;
  Text text = Text::kNone;  ///< Which order of each word's bytes the text column bears out.
};

/// Spaces are not compared, since mail and editors change them.
bool spells(ByteView bytes, std::string_view text) {
  std::size_t at = 0;
  for (const std::uint8_t byte : bytes) {
    while (at < text.size() && text[at] == ' ') ++at;
    if (byte == ' ') continue;
    if (!text.substr(at).starts_with(byte > ' ' && byte < 0x7F ? static_cast<char>(byte) : '.')) return false;
    ++at;
  }
  return at == text.size();
}

DumpLine::Text judge_text(Row& row, std::string_view text) {
  using Text = DumpLine::Text;
  if (row.bytes.empty() || text.size() > row.bytes.size() + 2) return Text::kNone;
  if (text.size() == row.bytes.size() + 2 && (text.starts_with('|') || text.starts_with('>'))) {
    text = trimmed(text.substr(1, row.bytes.size()));
  }
  const bool as_written = spells(row.bytes, text);
  row.reorder(ByteOrder::kLittle);
  const bool swapped = spells(row.bytes, text);
  row.reorder(ByteOrder::kLittle);
  if (as_written != swapped) return swapped ? Text::kSwapped : Text::kAsWritten;
  return swapped ? Text::kEither : Text::kNone;
}

bool take_dump_word(std::string_view word, Row& row) {
  if (has_hex_prefix(word)) word.remove_prefix(2);
  const std::size_t before = row.bytes.size();
  if (append_pairs(word, row.bytes) == word.size()) {
    row.end_word();
    return true;
  }
  row.bytes.resize(before);
  Value value;
  if (word.size() % 2 != 0 || parse_value(word, 16, 4 * word.size(), value) != Parsed::kOk) return false;
  append_word(value, row);
  return true;
}

bool is_dump_comment(std::string_view text) { return text.starts_with('#') || text.starts_with("//"); }

/// The cause if `text`, which is trimmed, is no line of a dump.
tl::expected<DumpLine, std::string> split_dump_line(std::string_view text, Row& row) {
  using Text = DumpLine::Text;
  row.clear();
  DumpLine line{.offset = take_word(text)};
  line.colon = line.offset.ends_with(':');
  if (line.colon) line.offset.remove_suffix(1);
  if (has_hex_prefix(line.offset)) line.offset.remove_prefix(2);
  if (!parse_unsigned(line.offset, 16))
    return tl::unexpected{"expected an offset, not " + quote(line.offset)};
  while (!text.empty()) {
    const std::string_view rest = trimmed(text);
    const bool apart = text.size() - rest.size() > 1 && !row.bytes.empty();
    if (apart) line.text = judge_text(row, rest);
    if (line.text != Text::kNone) break;
    const std::string_view word = take_word(text);
    if (take_dump_word(word, row)) continue;
    line.text = judge_text(row, rest);
    // Whoever edits a byte leaves the text as it was.
    const bool column =
        rest.starts_with('|') || rest.starts_with('>') || (apart && rest.size() == row.bytes.size());
    if (line.text != Text::kNone || column || is_dump_comment(rest)) break;
    return tl::unexpected{quote(word) + " is not hex bytes"};
  }
  return line;
}

/// What the start of a file shows of the program that wrote it.
struct DumpStyle {
  std::size_t dump_lines = 0;  ///< That are hardly anything else.
  std::size_t other_lines = 0;
  int radix = 16;
  bool swapped = false;
};

DumpStyle find_dump_style(std::span<const std::string_view> head) {
  constexpr std::size_t kMostLines = 256;
  DumpStyle style;
  Row row;
  std::string_view offset;
  std::size_t size = 0;
  int octal = 0;
  int swapped = 0;
  for (const std::string_view text : head.first(std::min(head.size(), kMostLines))) {
    const auto line = split_dump_line(text, row);
    const std::size_t step = std::exchange(size, line ? row.bytes.size() : 0);
    if (!line) {
      style.other_lines += !is_dump_comment(text) && digit(text.front()) < kUnknownDigit ? 1 : 0;
      continue;
    }
    const auto follows = [&](int radix) {
      const auto from = parse_unsigned(offset, radix);
      return step != 0 && from && offset.size() == line->offset.size() &&
             parse_unsigned(line->offset, radix) == *from + step;
    };
    octal += static_cast<int>(follows(8)) - static_cast<int>(follows(16));
    swapped += static_cast<int>(line->text == DumpLine::Text::kSwapped) -
               static_cast<int>(line->text == DumpLine::Text::kAsWritten);
    // hexdump and od print 16-bit words as numbers, after seven digits.
    const bool in_turn = follows(16) || follows(8);
    const bool seven = line->offset.size() == 7 && !line->colon && (in_turn || line->offset == "0000000");
    swapped += static_cast<int>(seven && size != 0 && row.word_ends.front() > 1);
    // A first word that is no wider than the rest is data, whatever it counts.
    const bool narrow = size == 0 || std::size_t{row.word_ends.front()} * 2 < line->offset.size();
    if (line->colon || (line->text != DumpLine::Text::kNone && line->offset.size() >= 4) ||
        (seven && size != 0)) {
      ++style.dump_lines;
    } else if (narrow && line->offset.size() >= 4 && in_turn) {
      style.dump_lines += 2;
    } else if (size != 0) {
      ++style.other_lines;
    }
    offset = line->offset;
  }
  style.radix = octal > 0 ? 8 : 16;
  style.swapped = swapped > 0;
  return style;
}

class DumpParser {
 public:
  DumpParser(const DumpStyle& style, RowSink& sink) : style_{style}, sink_{sink} {}

  void parse(std::uint64_t number, std::string_view whole) {
    const std::string_view text = trimmed(whole);
    if (text.empty() || is_dump_comment(text)) return;
    if (text == "*") {
      star_ = number;
      return;
    }
    const auto line = split_dump_line(text, row_);
    const auto offset = line ? parse_unsigned(line->offset, style_.radix) : std::nullopt;
    if (!offset) {
      // If bytes were lost, the next offset shows it.
      sink_.reject({number, line ? "expected an offset in octal, as on other lines" : line.error(), whole});
      rejected_ = true;
      return;
    }
    row_.line = number;
    if (style_.swapped) row_.reorder(ByteOrder::kLittle);
    reach(*offset);
    std::swap(held_, row_);
    held_at_ = *offset;
    begun_ = true;
    rejected_ = false;
    star_ = 0;
  }

  void finish() {
    give(held_.line, true);
    if (star_ != 0)
      sink_.reject({star_, "no offset follows this '*', so the number of repeats is not known"});
  }

 private:
  /// A line is held until the next offset says what became of it.
  void reach(std::uint64_t offset) {
    if (!begun_) return;
    const std::uint64_t size = held_.bytes.size();
    const std::uint64_t step = offset - held_at_;
    if (offset == 0 || (offset < held_at_ && size == 0)) {
      finish();
      sink_.gap();
    } else if (step == size || (step < size && row_.bytes.empty() && style_.swapped && size - step < 8)) {
      held_.bytes.resize(step);  // The last word was filled up with zeros.
      if (!held_.unknown.empty()) held_.unknown.resize(step);
      for (std::uint32_t& end : held_.word_ends) end = std::min(end, static_cast<std::uint32_t>(step));
      give(held_.line, false);
    } else if (star_ != 0 && size != 0 && step != 0 && step % size == 0 && step <= kMostRepeated) {
      for (std::uint64_t at = 0; at < step && !sink_.done(); at += size)
        give(at == 0 ? held_.line : star_, false);
    } else {
      give(held_.line, true);
      sink_.gap();
      if (rejected_) return;
      sink_.reject({row_.line, star_ != 0 && offset > held_at_ && step > kMostRepeated
                                   ? std::string{"a '*' may stand for 16 MiB at most; dump with -v"}
                                   : fmt::format("the offset is {:#x}, but the bytes before it end at {:#x}",
                                                 offset, held_at_ + size)});
    }
  }

  void give(std::uint64_t line, bool last) {
    given_ = held_;
    given_.line = line;
    given_.last = last;
    sink_.add(given_);
  }

  DumpStyle style_;
  RowSink& sink_;
  Row row_;
  Row held_;
  Row given_;
  std::uint64_t held_at_ = 0;
  std::uint64_t star_ = 0;  // Its line.
  bool begun_ = false;
  bool rejected_ = false;
};

}  // namespace

bool looks_like_dump(std::span<const std::string_view> head) {
  const DumpStyle style = find_dump_style(head);
  return style.dump_lines > style.other_lines;
}

void parse_dump(Lines& lines, RowSink& sink) {
  const DumpStyle style = find_dump_style(head_lines(lines));
  if (style.swapped) sink.note("The dump shows little-endian words, and was read so.");
  DumpParser parser{style, sink};
  while (!sink.done()) {
    const auto text = lines.next();
    if (!text) break;
    parser.parse(lines.number(), *text);
  }
  parser.finish();
}

}  // namespace flitlab::formats::intake
