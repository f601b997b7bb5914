// The samples of a Vivado ILA or Quartus Signal Tap export.

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "formats/intake/analyser_header.h"
#include "formats/intake/row.h"
#include "formats/intake/words.h"
#include "formats/quantity.h"
#include "formats/text.h"

namespace flitlab::formats::intake {
namespace {

struct Flag {
  Piece bit;
  bool inverted = false;
};

/// A Probe with its columns found.
struct Wiring {
  Row row;
  std::vector<Piece> data;  // The lowest first.
  std::size_t width = 0;
  std::vector<Flag> valid;
  std::optional<Flag> last;
  bool was_valid = false;
};

enum class Level : std::uint8_t { kLow, kHigh, kUnknown };

void copy_bits(const Bytes& from, const Piece& piece, Bytes& to, std::size_t at) {
  std::size_t done = 0;
  if (piece.from % 8 == 0 && at % 8 == 0) {
    std::ranges::copy(ByteView{from}.subspan(piece.from / 8, piece.width / 8),
                      std::span{to}.subspan(at / 8).begin());
    done = piece.width / 8 * 8;
  }
  for (; done < piece.width; ++done) {
    const unsigned bit = (unsigned{from[(piece.from + done) / 8]} >> ((piece.from + done) % 8)) & 1U;
    to[(at + done) / 8] |= static_cast<std::uint8_t>(bit << ((at + done) % 8));
  }
}

class AnalyserParser {
 public:
  AnalyserParser(AnalyserHeader header, Format format, const Options& options, RowSink& sink)
      : header_{std::move(header)}, format_{format}, options_{options}, sink_{sink} {}

  /// The error has no place.
  Expected<> connect() {
    if (options_.probes.empty()) {
      return fail("", "name the columns with --data and --valid; there are {}",
                  list_columns(header_.columns));
    }
    for (const Probe& probe : options_.probes) {
      Wiring& wiring = wirings_.emplace_back();
      wiring.row.way = probe.way;
      wiring.row.lane = probe.lane;
      if (auto found = connect_data(probe, wiring); !found) return found;
      for (const std::string& name : probe.valid) {
        const auto flag = find_flag(name);
        if (!flag) return tl::unexpected{flag.error()};
        wiring.valid.push_back(*flag);
      }
      if (probe.last.empty()) continue;
      const auto flag = find_flag(probe.last);
      if (!flag) return tl::unexpected{flag.error()};
      wiring.last = *flag;
    }
    return {};
  }

  void parse(std::uint64_t line, std::string_view text) {
    split_cells(text, header_.delimiter, cells_);
    if (cells_.empty() || cells_[0].starts_with('#') || cells_[0].starts_with("//")) return;
    if (std::ranges::equal(cells_, header_.columns, {}, {}, &Column::heading)) {
      ++breaks_;  // Exports were joined.
      sample_.reset();
      sink_.gap();
      return;
    }
    if (cells_[0].starts_with("Radix") && take_radixes_again()) return;
    if (cells_.size() != header_.columns.size()) {
      sink_.reject_text(line,
                        fmt::format("the row has {}, and the headings on line {} have {}",
                                    counted(cells_.size(), "cell"), header_.line, header_.columns.size()),
                        text);
      return;
    }
    if (!follow_samples()) {
      sink_.reject({line, "the row has the sample number of the one before, and is left out", text});
      return;
    }
    for (Wiring& wiring : wirings_) {
      wiring.row.line = line;
      if (sample(wiring)) continue;
      sink_.gap();
      sink_.reject({line, cause_, text});
      return;
    }
  }

  void finish() {
    const auto say = [this](std::uint64_t count, std::string_view noun, std::string_view what) {
      if (count != 0) sink_.note(fmt::format("{}: {}.", what, counted(count, noun)));
    };
    say(idle_, "row", "Left out for not being valid");
    say(blank_, "row", "Left out for holding no data, or an unknown valid bit");
    say(breaks_, "time", "The capture breaks off and begins again");
    say(jumps_, "time", "Sample numbers are skipped, and the rows around them were taken to follow on");
    if (std::ranges::any_of(wirings_, [](const Wiring& wiring) { return wiring.valid.empty(); })) {
      sink_.note("Without --valid, every row was taken to hold data.");
    }
  }

 private:
  Expected<> connect_data(const Probe& probe, Wiring& wiring) {
    for (std::size_t i = probe.data.size(); i-- > 0;) {
      const auto pieces = find_signal(header_.columns, probe.data[i], options_.word_bits.value_or(1));
      if (!pieces) return tl::unexpected{pieces.error()};
      for (const Piece& piece : *pieces) {
        Column& column = header_.columns[piece.column];
        if (!column.width) column.width = options_.word_bits.value_or(1);
        if (auto known = settle_radix(column); !known) return known;
        wiring.data.push_back(piece);
        wiring.width += piece.width;
      }
    }
    if (wiring.width != 0 && wiring.width % 8 == 0) return {};
    return fail("", "the data are {} wide, which is not whole bytes; {}", counted(wiring.width, "bit"),
                wiring.width == 1 ? "if the heading lacks its range, give --word-bits"
                                  : "name a range of them, as in --data 'rx[31:0]'");
  }

  Expected<> settle_radix(Column& column) const {
    if (!column.radix) column.radix = column.width.value_or(1) == 1 ? 2 : options_.radix;
    if (column.radix) return {};
    return fail("", "the file does not say whether '{}' is hex, binary, octal or decimal; give --radix",
                printable(column.heading));
  }

  Expected<Flag> find_flag(std::string_view name) {
    const bool inverted = name.starts_with('!');
    const auto pieces = find_signal(header_.columns, name.substr(inverted ? 1 : 0), 1);
    if (!pieces) return tl::unexpected{pieces.error()};
    if (pieces->size() != 1 || pieces->front().width != 1) {
      return fail("", "{} has several bits; name one, with [0] after it or the like", quote(name));
    }
    return settle_radix(header_.columns[pieces->front().column]).map([&] {
      return Flag{pieces->front(), inverted};
    });
  }

  /// After a second row of headings.
  bool take_radixes_again() {
    AnalyserHeader again = header_;
    if (!again.take_radixes(cells_).value_or(false)) return false;
    for (std::size_t i = 0; i < again.columns.size(); ++i) {
      if (again.columns[i].radix) header_.columns[i].radix = again.columns[i].radix;
    }
    return true;
  }

  /// False for a row that repeats the last.
  bool follow_samples() {
    if (!header_.sample) return true;
    const auto number = parse_unsigned(cells_[*header_.sample], 10);
    const auto before = std::exchange(sample_, number);
    if (number && number == before && *number != 0) return false;
    if ((number && before && *number <= *before) || (header_.gap && cells_[*header_.gap] == "1")) {
      ++breaks_;
      sink_.gap();
    } else if (number && before && *number != *before + 1) {
      ++jumps_;
    }
    return true;
  }

  bool read_cell(std::size_t index) {
    const Column& column = header_.columns[index];
    std::string_view cell = cells_[index];
    if (column.radix == 16U && (cell.ends_with('h') || cell.ends_with('H'))) cell.remove_suffix(1);
    // A cell with as many digits as its column begins with a zero and an unknown digit.
    const std::size_t width = column.width.value_or(1);
    if (column.radix == 16U && has_hex_prefix(cell) && cell.size() != (width + 3) / 4) cell.remove_prefix(2);
    const Parsed parsed = parse_value(cell, *column.radix, width, value_);
    if (parsed == Parsed::kOk) return true;
    cause_ = fmt::format("{} under '{}' {}", quote(cells_[index]), printable(column.heading),
                         parsed == Parsed::kTooWide ? "has more than " + counted(width, "bit")
                                                    : fmt::format("is no number in base {}", *column.radix));
    return false;
  }

  std::optional<Level> level(const Flag& flag) {
    if (!read_cell(flag.bit.column)) return std::nullopt;
    const auto bit = [&flag](const Bytes& of) {
      return ((unsigned{of[flag.bit.from / 8]} >> (flag.bit.from % 8)) & 1U) != 0;
    };
    return bit(value_.unknown)                 ? Level::kUnknown
           : bit(value_.bits) != flag.inverted ? Level::kHigh
                                               : Level::kLow;
  }

  bool read_data(const Wiring& wiring) {
    word_.bits.assign(wiring.width / 8, 0);
    word_.unknown.assign(wiring.width / 8, 0);
    std::size_t at = 0;
    for (const Piece& piece : wiring.data) {
      if (!read_cell(piece.column)) return false;
      copy_bits(value_.bits, piece, word_.bits, at);
      copy_bits(value_.unknown, piece, word_.unknown, at);
      at += piece.width;
    }
    return true;
  }

  bool read_time(Row& row) {
    if (!header_.femtoseconds) return true;
    const double time = parse_number(cells_[0]).value_or(HUGE_VAL) * *header_.femtoseconds;
    if (std::abs(time) <= static_cast<double>(kEndOfTime.time_since_epoch().count())) {
      row.at = Instant{Duration{std::llround(time)}};
      return true;
    }
    cause_ = quote(cells_[0]) + " is no time of at most an hour";
    return false;
  }

  /// Without anything better, a packet ends where valid falls.
  void pause(Wiring& wiring) {
    ++idle_;
    if (!std::exchange(wiring.was_valid, false) || wiring.last || options_.packet_size) return;
    wiring.row.last = true;
    sink_.add(wiring.row);
  }

  bool sample(Wiring& wiring) {
    wiring.row.clear();
    Level valid = Level::kHigh;
    for (const Flag& flag : wiring.valid) {
      const auto found = level(flag);
      if (!found) return false;
      if (valid != Level::kLow && found != Level::kHigh) valid = *found;
    }
    if (valid == Level::kLow) {
      pause(wiring);
      return true;
    }
    if (valid == Level::kHigh && !read_data(wiring)) return false;
    const auto blank = [](std::uint8_t mask) { return mask == 0xFF; };
    if (valid == Level::kUnknown || (format_ == Format::kSignalTap && wiring.valid.empty() &&
                                     std::ranges::all_of(word_.unknown, blank))) {
      ++blank_;
      sink_.gap();
      return true;
    }
    const auto last = wiring.last ? level(*wiring.last) : Level::kLow;
    if (!last || !read_time(wiring.row)) return false;
    wiring.was_valid = true;
    wiring.row.last = last == Level::kHigh;
    append_word(word_, wiring.row);
    sink_.add(wiring.row);
    return true;
  }

  AnalyserHeader header_;
  Format format_;
  const Options& options_;
  RowSink& sink_;
  std::vector<Wiring> wirings_;
  Cells cells_;
  Value value_;
  Value word_;
  std::string cause_;
  std::optional<std::uint64_t> sample_;
  std::uint64_t idle_ = 0;
  std::uint64_t blank_ = 0;
  std::uint64_t breaks_ = 0;
  std::uint64_t jumps_ = 0;
};

}  // namespace

Expected<> parse_analyser(Lines& lines, Format format, const Options& options, RowSink& sink) {
  const bool named = !options.probes.empty() && !options.probes[0].data.empty();
  auto header = read_analyser_header(lines, named ? std::string_view{options.probes[0].data[0]} : "");
  if (!header) return tl::unexpected{header.error()};
  Cells cells;
  auto text = lines.next();
  for (; text; text = lines.next()) {
    split_cells(*text, header->delimiter, cells);
    if (!cells.empty()) break;
  }
  const auto radixes = header->take_radixes(cells);
  if (!radixes) return fail(lines.where(lines.number()), "{}", radixes.error().cause);
  if (*radixes) text = lines.next();

  const std::string where = lines.where(header->line);
  AnalyserParser parser{std::move(*header), format, options, sink};
  if (const auto connected = parser.connect(); !connected) return fail(where, "{}", connected.error().cause);
  for (; text && !sink.done(); text = lines.next()) parser.parse(lines.number(), *text);
  parser.finish();
  return {};
}

}  // namespace flitlab::formats::intake
