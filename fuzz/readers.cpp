#include "fuzz/readers.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <string>
#include <utility>

#include "base/assert.h"
#include "base/bytes.h"
#include "formats/capture/format.h"
#include "formats/intake/reader.h"
#include "formats/text.h"

namespace flitlab::fuzz {
namespace {

using namespace formats::intake;

std::string text_of(Input input) { return {input.begin(), input.empty() ? input.end() : input.end() - 1}; }

Options options_of(Input input) {
  unsigned choice = input.empty() ? 0 : input.back();
  const auto pick = [&choice](unsigned count) { return std::exchange(choice, choice / count) % count; };
  Options options{.content = static_cast<Content>(pick(5))};
  if (const unsigned order = pick(4); order != 0) options.order = static_cast<ByteOrder>(order - 1);
  options.raw_lanes = pick(2) == 1;
  switch (pick(6)) {
    case 1: options.flit_bytes = 64; break;
    case 2: options.flit_bytes = 66; break;
    case 3: options.word_bits = 32; break;
    case 4: options.way = Direction::kUp; break;
    case 5: options.packet_size = [](Input start) { return std::size_t{start[0]} % 16; }; break;
    default: break;
  }
  return options;
}

void ensure_printable(std::string_view text) {
  ensure(!text.empty() && formats::printable(text) == text, "a message is there, and is safe to print");
}

class Examiner final : public Sink {
 public:
  Examiner(const Options& options, std::uint64_t most_lines) : options_{options}, most_lines_{most_lines} {}

  void take(const Unit& unit) override {
    ensure(unit.line >= 1 && unit.line <= most_lines_, "a unit is on a line of the file");
    ensure(unit.content != Content::kLink &&
               (options_.content == Content::kLink || unit.content == options_.content),
           "a unit is of the kind asked for");
    ensure(!options_.way || unit.way == options_.way, "a unit goes the way asked for");
    ensure(!unit.bytes.empty(), "a unit has bytes");
    ensure(unit.content != Content::kFlits68 || unit.bytes.size() == 68, "a 68B flit has 68 bytes");
    ensure(unit.content != Content::kFlits256 || unit.bytes.size() == 256, "a 256B flit has 256 bytes");
    ensure(unit.unknown.empty() || unit.unknown.size() == unit.bytes.size(),
           "each byte has a mask, or none does");
    for (std::size_t i = 0; i < unit.unknown.size(); ++i)
      ensure((unit.bytes[i] & unit.unknown[i]) == 0, "an unknown bit is 0");
    ++units;
    if (bytes.size() < kMostKept) bytes.insert(bytes.end(), unit.bytes.begin(), unit.bytes.end());
  }

  void reject(const BadLine& bad) override {
    ensure(bad.line >= 1 && bad.line <= most_lines_, "a fault is on a line of the file");
    ensure_printable(bad.cause);
    ++bad_lines;
  }

  /// A dump's `*` can make much of little.
  [[nodiscard]] bool done() const override { return bytes.size() >= kMostKept || bad_lines >= kMostKept; }

  std::size_t units = 0;
  std::size_t bad_lines = 0;
  Bytes bytes;

 private:
  static constexpr std::size_t kMostKept = std::size_t{1} << 17U;

  const Options& options_;
  std::uint64_t most_lines_;
};

struct Examined {
  std::size_t units = 0;
  Bytes bytes;
};

Examined examine(const std::string& text, const Options& options) {
  const auto endings = std::ranges::count_if(text, [](char c) { return c == '\n' || c == '\r'; });
  Examiner examiner{options, static_cast<std::uint64_t>(endings) + 1};
  Lines lines = Lines::of(text);
  const auto summary = read(lines, options, examiner);
  if (!summary) {
    ensure(examiner.units + examiner.bad_lines == 0, "a file is refused before any of it is given");
    ensure_printable(summary.error().cause);
    return {};
  }
  ensure(summary->units == examiner.units && summary->bad_lines == examiner.bad_lines,
         "the summary counts what was given");
  for (const std::string& note : summary->notes) ensure_printable(note);
  return {examiner.units, examiner.bytes};
}

std::size_t examine_as(Format format, Input input, Options options) {
  examine(text_of(input), options);
  options.format = format;
  return examine(text_of(input), options).units;
}

/// Sixteen bytes a line, dealt to the lanes in turn.
std::string to_lines(Input bytes, std::size_t lanes) {
  std::string text;
  for (std::size_t at = 0; at < bytes.size(); at += 16) {
    if (lanes > 1) text += fmt::format("lane {}: ", at / 16 % lanes);
    text += fmt::format("{:02x}\n",
                        fmt::join(bytes.subspan(at, std::min<std::size_t>(16, bytes.size() - at)), ""));
  }
  return text;
}

}  // namespace

std::size_t check_hex(Input input) {
  const Input start = input.first(std::min<std::size_t>(input.size(), 4096));
  ensure(std::ranges::equal(examine(to_lines(start, 1), {.content = Content::kPackets}).bytes, start),
         "bytes that are written as hex are read back");
  return examine_as(Format::kHex, input, options_of(input));
}

std::size_t check_dump(Input input) { return examine_as(Format::kDump, input, options_of(input)); }

std::size_t check_readmem(Input input) {
  return examine_as(Format::kReadmemh, input, options_of(input)) +
         examine_as(Format::kReadmemb, input, options_of(input));
}

std::size_t check_analyser(Input input) {
  Options options = options_of(input);
  options.radix = 10;
  options.probes = {{.data = {"data"}}};
  std::size_t units = examine(text_of(input), options).units;
  options.probes = {
      {.way = Direction::kUp, .data = {"data"}, .valid = {"valid"}, .last = "last"},
      {.way = Direction::kDown, .lane = 1, .data = {"data[10:3]", "data[7:0]"}, .valid = {"!data[1]"}}};
  return units + examine(text_of(input), options).units;
}

std::size_t check_stream(Input input) {
  return examine(to_lines(input, 1), options_of(input)).units +
         examine(to_lines(input, 2), options_of(input)).units;
}

std::size_t check_capture(Input input) {
  namespace capture = formats::capture;
  Lines lines = Lines::of(text_of(input));
  while (const auto line = lines.next()) {
    const auto entry = capture::parse(*line);
    if (!entry) continue;
    std::string written;
    capture::append(written, *entry);
    const auto again = capture::parse(std::string_view{written}.substr(0, written.size() - 1));
    ensure(again.has_value(), "an entry that was read is written so that it can be read");
    std::string rewritten;
    capture::append(rewritten, *again);
    ensure(rewritten == written, "an entry comes back the same");
  }
  return examine(text_of(input), {.content = options_of(input).content}).units;
}

}  // namespace flitlab::fuzz
