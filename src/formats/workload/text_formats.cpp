#include <algorithm>
#include <array>
#include <charconv>
#include <limits>
#include <memory>
#include <span>
#include <string_view>
#include <utility>

#include "formats/workload/records.h"

namespace flitlab::formats::workload {
namespace {

using namespace std::string_view_literals;
using Words = std::span<const std::string_view>;

/// No record has as many, so the rest need not be found.
constexpr std::size_t kTooManyWords = 4;
using WordRoom = std::array<std::string_view, kTooManyWords>;

Words words_of(std::string_view line, WordRoom& room) {
  const auto is_space = [](char letter) { return letter == ' ' || letter == '\t' || letter == '\r'; };
  std::size_t count = 0;
  for (std::size_t at = 0; at < line.size() && count < room.size(); ++at) {
    const std::size_t start = at;
    while (at < line.size() && !is_space(line[at])) ++at;
    if (at > start) room[count++] = line.substr(start, at - start);
  }
  return std::span{room}.first(count);
}

std::optional<std::uint64_t> in_base(std::string_view word, int base) {
  std::uint64_t value = 0;
  const char* const end = std::to_address(word.end());
  const auto [rest, error] = std::from_chars(std::to_address(word.begin()), end, value, base);
  return error == std::errc{} && rest == end ? std::optional{value} : std::nullopt;
}

bool has_0x(std::string_view word) { return word.starts_with("0x") || word.starts_with("0X"); }
std::optional<std::uint64_t> decimal(std::string_view word) { return in_base(word, 10); }
std::optional<std::uint64_t> hex(std::string_view word) {
  return in_base(word.substr(has_0x(word) ? 2 : 0), 16);
}

bool touch(Record& record, std::optional<std::uint64_t> address, bool write) {
  if (address) record.touches.push_back({*address, write});
  return address.has_value();
}

// Each of these gives false for words that are not a record of its format.

bool parse_ramulator1(Words words, Record& record) {
  return words.size() == 2 && (words[1] == "R" || words[1] == "W") &&
         touch(record, hex(words[0]), words[1] == "W");
}

bool parse_load_store(Words words, Record& record) {
  return words.size() == 2 && (words[0] == "LD" || words[0] == "ST") &&
         touch(record, has_0x(words[1]) ? hex(words[1]) : decimal(words[1]), words[0] == "ST");
}

bool parse_simple_o3(Words words, Record& record) {
  if (words.size() != 2 && words.size() != 3) return false;
  const std::optional<std::uint64_t> others = decimal(words[0]);
  if (!others || *others == std::numeric_limits<std::uint64_t>::max()) return false;
  record.instructions = *others + 1;
  return touch(record, decimal(words[1]), /*write=*/false) &&
         (words.size() == 2 || touch(record, decimal(words[2]), /*write=*/true));
}

bool parse_read_write(Words words, Record& /*record*/) {
  return words.size() == 2 && (words[0] == "R" || words[0] == "W") &&
         words[1].find(',') != std::string_view::npos;
}

bool parse_dramsim3(Words words, Record& record) {
  constexpr std::array kWrites{"WRITE"sv, "write"sv, "P_MEM_WR"sv, "BOFF"sv};
  constexpr std::array kReads{"READ"sv, "read"sv, "R"sv, "RD"sv, "P_MEM_RD"sv, "P_FETCH"sv};
  if (words.size() != 3 || words[1].front() < 'A' || !decimal(words[2])) return false;
  record.cycle = *decimal(words[2]);
  const bool write = std::ranges::count(kWrites, words[1]) > 0;
  if (!write && std::ranges::count(kReads, words[1]) == 0) record.oddity = Record::Oddity::kTakenAsRead;
  return touch(record, hex(words[0]), write);
}

bool parse_xerxes(Words words, Record& record) {
  if (!parse_dramsim3(words, record)) return false;
  if (words[1] == "W" || words[1] == "WR") {
    record.touches.back().write = true;
    record.oddity = Record::Oddity::kNone;
  }
  return true;
}

bool parse_lackey(Words words, Record& record) {
  constexpr std::uint64_t kMostBytes = 4096;
  if (words.size() != 2 || words[0].size() != 1 || "ILSM"sv.find(words[0]) == std::string_view::npos ||
      words[1].find_first_not_of("0123456789abcdefABCDEF,") != std::string_view::npos) {
    record.oddity = Record::Oddity::kNoRecord;
    return true;
  }
  const std::size_t comma = words[1].find(',');
  if (comma == std::string_view::npos) return false;
  const std::optional<std::uint64_t> address = hex(words[1].substr(0, comma));
  const std::uint64_t size = decimal(words[1].substr(comma + 1)).value_or(0);
  if (!address || size == 0 || size > kMostBytes || *address + (size - 1) < *address) return false;
  if (words[0] == "I") record.instructions = 1;
  if (words[0] == "L" || words[0] == "M") record.touches.push_back({*address, false, size});
  if (words[0] == "S" || words[0] == "M") record.touches.push_back({*address, true, size});
  return true;
}

struct Grammar {
  Format format;
  bool (*parse)(Words, Record&);
  std::string_view form;
};
constexpr auto kGrammars = std::to_array<Grammar>({
    {Format::kRamulator1, parse_ramulator1, "a hex address and R or W, as in `0x1f40 R`"},
    {Format::kLoadStore, parse_load_store, "LD or ST and an address, as in `LD 0x1f40`"},
    {Format::kSimpleO3, parse_simple_o3,
     "a count of instructions, a load address and perhaps a write address, in decimal, as in `5 8000`"},
    {Format::kReadWrite, parse_read_write, ""},
    {Format::kDramsim3, parse_dramsim3, "a hex address, an operation and a cycle, as in `0x1F40 READ 30`"},
    {Format::kXerxes, parse_xerxes, "a hex address, an operation and a tick, as in `0x1f40 W 0`"},
    {Format::kLackey, parse_lackey,
     "I, L, S or M, a hex address and a size up to 4096, as in ` L 1ffefff8a0,8`"},
});

std::string quoted_line(std::string_view line) {
  constexpr std::size_t kMost = 60;
  return fmt::format("`{}{}`", line.substr(0, kMost), line.size() > kMost ? "..." : "");
}

bool is_comment(Words words) { return words.front().starts_with('#'); }

/// By the first record. Only Lackey's may follow other text.
Expected<Format> tell_format(const intake::Lines& lines) {
  intake::Lines head = intake::Lines::of(std::string{lines.head()}, lines.name());
  std::optional<Error> first_misfit;
  while (const std::optional<std::string_view> line = head.next()) {
    WordRoom room;
    const Words words = words_of(*line, room);
    if (words.empty() || is_comment(words)) continue;
    for (const Grammar& grammar : kGrammars) {
      if (first_misfit && grammar.format != Format::kLackey) continue;
      if (Record record; grammar.parse(words, record) && record.oddity != Record::Oddity::kNoRecord)
        return grammar.format;
    }
    if (first_misfit) continue;
    first_misfit =
        Error{head.where(head.number()),
              fmt::format("{} is a record of no format that trace_format can name; expected one such "
                          "as `LD 0x1f40`, `0x1f40 R` or `0x1F40 READ 30`",
                          quoted_line(*line))};
  }
  return tl::unexpected{first_misfit.value_or(Error{lines.name(), "the file has no record"})};
}

class TextReader {
 public:
  TextReader(intake::Lines lines, const Grammar& grammar, bool named)
      : lines_{std::move(lines)}, grammar_{grammar}, named_{named} {}

  Expected<bool> operator()(Record& record) {
    WordRoom room;
    while (const std::optional<std::string_view> line = lines_.next()) {
      const Words words = words_of(*line, room);
      if (words.empty()) continue;
      if (is_comment(words)) {
        record.oddity = Record::Oddity::kNoRecord;
      } else if (!grammar_.parse(words, record)) {
        return refuse(fmt::format("expected {}, not {}", grammar_.form, quoted_line(*line)));
      } else if (record.oddity == Record::Oddity::kTakenAsRead && !named_) {
        return refuse(fmt::format(R"({} is {}; say which wrote it, by trace_format = "dramsim3" or "xerxes")",
                                  quoted_line(*line),
                                  words[1] == "W" || words[1] == "WR"
                                      ? "a read to DRAMsim3 and a write to Xerxes"
                                      : "an unknown operation, which DRAMsim3 and Xerxes take for a read"));
      }
      return true;
    }
    return lines_.status().map([] { return false; });
  }

 private:
  /// A damaged file may end in the middle of a line, which is not the line's fault.
  [[nodiscard]] tl::unexpected<Error> refuse(std::string cause) const {
    if (const Expected<> status = lines_.status(); !status) return tl::unexpected{status.error()};
    return tl::unexpected{Error{lines_.where(lines_.number()), std::move(cause)}};
  }

  intake::Lines lines_;
  Grammar grammar_;
  bool named_;
};

}  // namespace

Expected<Records> text_records(intake::Lines lines, std::optional<Format> format) {
  if (const Expected<> status = lines.status(); !status) return tl::unexpected{status.error()};
  if (lines.head().substr(0, 1024).find('\0') != std::string_view::npos) {
    return fail(lines.name(),
                R"(this is not UTF-8 text. If it is ChampSim's, set trace_format = "champsim" or )"
                R"("champsim-cloudsuite", since nothing in the file tells those apart. Only gzip, xz, )"
                "bzip2 and zstd are unpacked, not tar or zip");
  }
  const Expected<Format> known = format ? Expected<Format>{*format} : tell_format(lines);
  if (!known) return tl::unexpected{known.error()};
  if (*known == Format::kReadWrite) {
    return fail(lines.name(),
                "a ReadWriteTrace of Ramulator 2 holds DRAM coordinates, which only that DRAM's organisation "
                "could turn into addresses; use a LoadStoreTrace");
  }
  const Grammar& grammar = *std::ranges::find(kGrammars, *known, &Grammar::format);
  return Records{*known, TextReader{std::move(lines), grammar, format.has_value()}};
}

}  // namespace flitlab::formats::workload
