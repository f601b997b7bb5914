#include "formats/intake/reader.h"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

#include "formats/capture/format.h"
#include "formats/intake/analyser_header.h"
#include "formats/intake/own_capture.h"
#include "formats/intake/planner.h"
#include "formats/intake/words.h"
#include "formats/text.h"

namespace flitlab::formats::intake {
namespace {

/// Holds the first rows back until they show how the file is to be read, and then lets everything through.
class Reading final : public RowSink {
 public:
  Reading(Format format, const Options& options, Sink& sink)
      : format_{format}, options_{options}, sink_{sink} {}

  void add(Row& row) override {
    if (options_.way && row.way && row.way != options_.way) {
      ++other_way_;
      return;
    }
    if (options_.way) row.way = options_.way;
    if (pipeline_) {
      pipeline_->add(row);
      return;
    }
    telling_ += row.bytes.size() - static_cast<std::size_t>(std::ranges::count(row.bytes, 0));
    hold(row, row.bytes.size());
  }

  void gap() override {
    if (pipeline_) {
      pipeline_->gap();
    } else if (!sample_.events.empty() && !std::holds_alternative<Sample::Gap>(sample_.events.back())) {
      hold(Sample::Gap{}, 0);
    }
  }

  void reject(const BadLine& bad) override {
    if (pipeline_) {
      pipeline_->reject(bad);
    } else {
      hold(Sample::Rejected{bad.line, std::string{bad.cause}, std::string{bad.text}}, bad.text.size());
    }
  }

  void note(std::string sentence) override { notes_.push_back(std::move(sentence)); }
  [[nodiscard]] bool done() const override { return refusal_ || sink_.done(); }

  Expected<Summary> finish(const Lines& lines) {
    if (!pipeline_) begin();
    if (refusal_) return fail(lines.name(), "{}", *refusal_);
    pipeline_->gap();
    const Tally& tally = pipeline_->tally();
    tell_of_lanes(tally);
    const auto say = [this](std::uint64_t count, std::string_view noun, std::string_view why) {
      if (count != 0) note(fmt::format("Left out {}: {}.", why, counted(count, noun)));
    };
    say(tally.before, "byte", "before the first whole record");
    say(tally.after, "byte", "after the last whole record");
    say(tally.lane_data, "symbol",
        options_.content == Content::kOrderedSets ? "for being data" : "for being data in no flit");
    say(tally.unwanted, "record", "for being of another kind");
    say(other_way_, "row", "for going the other way");
    return Summary{format_, tally.units, tally.bad_lines, std::move(notes_)};
  }

 private:
  // The sample is large enough with this many bytes that are not zero. An idle link has few.
  static constexpr std::size_t kEnoughTelling = std::size_t{16} << 10U;
  static constexpr std::size_t kMostHeld = std::size_t{1} << 20U;
  static constexpr std::size_t kMostEvents = std::size_t{1} << 15U;

  template <typename Event>
  void hold(Event event, std::size_t size) {
    if (refusal_) return;
    sample_.events.emplace_back(std::move(event));
    held_ += size;
    if (telling_ >= kEnoughTelling || held_ >= kMostHeld || sample_.events.size() >= kMostEvents) begin();
  }

  void begin() {
    if (refusal_) return;
    const auto plan = make_plan(sample_, format_, options_, notes_);
    if (!plan) {
      refusal_ = plan.error().cause;
      return;
    }
    pipeline_.emplace(*plan, options_, sink_).replay(sample_);
    sample_ = {};
  }

  void tell_of_lanes(const Tally& tally) {
    constexpr std::array<std::string_view, 3> kCodings{"8b/10b", "128b/130b", "1b/1b"};
    std::vector<std::string_view> seen;
    for (std::size_t i = 0; i < kCodings.size(); ++i) {
      if (tally.codings[i]) seen.push_back(kCodings[i]);
    }
    if (seen.empty()) return;
    note(fmt::format("The symbols are those of {}{}.", fmt::join(seen, " and "),
                     tally.descrambled ? ", and were descrambled" : ""));
  }

  Format format_;
  const Options& options_;
  Sink& sink_;
  Sample sample_;
  std::size_t held_ = 0;
  std::size_t telling_ = 0;
  std::optional<Pipeline> pipeline_;
  std::optional<std::string> refusal_;
  std::vector<std::string> notes_;
  std::uint64_t other_way_ = 0;
};

/// An address, or a comment that a simulator or a person has left.
bool marks_memory_file(std::string_view line) {
  if (line.starts_with('@')) return line.size() > 1 && digit(line[1]) < kUnknownDigit;
  if (!line.starts_with("//") && !line.starts_with("/*")) return false;
  const std::string comment = lower_case(line.substr(0, 256));
  return comment.find("readmem") != std::string::npos || comment.find("writemem") != std::string::npos ||
         comment.starts_with("// memory data file") || comment == "// 0x00000000";
}

/// Whether the words are all of ones and zeros, and too long for that to be chance.
bool looks_binary(std::span<const std::string_view> head) {
  constexpr std::size_t kEnoughOnes = 16;
  std::size_t ones = 0;
  for (std::string_view line : head) {
    line = line.substr(0, line.find_first_of("/#"));
    for (std::string_view word = take_word(line); !word.empty(); word = take_word(line)) {
      if (word.starts_with('@')) continue;
      if (word.find_first_not_of("01_xXzZ") != std::string_view::npos) return false;
      ones += static_cast<std::size_t>(std::ranges::count(word, '1'));
    }
  }
  return ones >= kEnoughOnes;
}

constexpr bool is_table(Format format) { return format == Format::kIla || format == Format::kSignalTap; }

}  // namespace

Format recognise(const Lines& lines) {
  if (capture::is_capture(lines.head())) return Format::kCapture;
  const std::vector<std::string_view> head = head_lines(lines);
  for (const std::string_view line : head) {
    if (line.starts_with("Signal Legend:") || line.starts_with("Groups:")) return Format::kSignalTap;
    // A heading has letters that hex does not, near its start.
    if (line.substr(0, 64).find_first_of("mM") == std::string_view::npos) continue;
    if (const auto format = analyser_of(line)) return *format;
  }
  if (looks_like_dump(head)) return Format::kDump;
  const std::string ending = lower_case(std::filesystem::path{lines.name()}.extension().string());
  if (ending == ".memb") return Format::kReadmemb;
  if (ending == ".mem" || ending == ".memh" || ending == ".vmem" ||
      std::ranges::any_of(head, marks_memory_file)) {
    return looks_binary(head) ? Format::kReadmemb : Format::kReadmemh;
  }
  return Format::kHex;
}

Expected<Summary> read(Lines& lines, const Options& options, Sink& sink) {
  Format format = options.format ? *options.format : recognise(lines);
  if (format == Format::kCapture) return read_own_capture(lines, options, sink);
  if (!options.probes.empty() && !is_table(format)) {
    if (options.format) return fail(lines.name(), "--data names a column, and this format has none");
    format = Format::kIla;
  }
  if (options.raw_lanes && options.content == Content::kPackets) {
    return fail(lines.name(), "--raw-lanes gives ordered sets and flits, and no packets");
  }
  if (options.word_bits && format == Format::kDump)
    return fail(lines.name(), "--word-bits restores leading zeros, and a dump has them all");
  Reading reading{format, options, sink};
  if (is_table(format)) {
    if (const auto parsed = parse_analyser(lines, format, options, reading); !parsed)
      return tl::unexpected{parsed.error()};
  } else if (format == Format::kDump) {
    parse_dump(lines, reading);
  } else if (format == Format::kHex) {
    parse_hex(lines, options, reading);
  } else {
    parse_readmem(lines, format == Format::kReadmemb ? 2 : 16, options, reading);
  }
  return lines.status().and_then([&] { return reading.finish(lines); });
}

}  // namespace flitlab::formats::intake
