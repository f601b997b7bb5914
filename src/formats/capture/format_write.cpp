#include <fmt/format.h>

#include <algorithm>
#include <iterator>
#include <limits>

#include "formats/capture/format.h"
#include "formats/capture/words.h"

namespace flitlab::formats::capture {
namespace {

void append_signal(std::string& text, const wire::Signal& signal) {
  using enum wire::Signal::Kind;
  text += words::kContents[raw(signal.kind)];
  if (signal.kind == kElectricalIdle) return;
  fmt::format_to(std::back_inserter(text), " {} {:04x}", words::kRates[raw(signal.rate)], signal.lanes);
  if (signal.kind == kDataStream) {
    fmt::format_to(std::back_inserter(text), " {}{}{}", words::kUnits[raw(signal.framing.unit)],
                   signal.framing.sync_header_bypass ? " bypass" : "", signal.reversed ? " reversed" : "");
  }
  if (signal.kind != kOrderedSets) return;
  std::vector<wire::OrderedSet> sets;
  for (unsigned lane = 0; lane < wire::kMaxLanes; ++lane) {
    if (wire::has_lane(signal.lanes, lane)) sets.push_back(signal.sets[lane]);
  }
  if (!sets.empty() && std::ranges::count(sets, sets.front()) == std::ssize(sets)) sets.resize(1);
  for (const wire::OrderedSet& set : sets) append_hex(text += ' ', set);
}

/// As one word.
std::string escaped(std::string_view name) {
  std::string word;
  for (const char letter : name) {
    const auto byte = static_cast<unsigned char>(letter);
    const bool plain = byte > ' ' && byte < 0x7F && letter != '%' && letter != '#';
    word += plain ? std::string{letter} : fmt::format("%{:02X}", byte);
  }
  return word;
}

struct Appender {
  std::string& text;

  void operator()(Remark /*remark*/) const {}
  void operator()(Heading /*heading*/) const { text += fmt::format("{} {}", kMagic, kVersion); }
  void operator()(const Name& name) const {
    text += fmt::format("{} {}", words::kNames[raw(name.of)], escaped(name.text));
  }
  void operator()(Reaction reaction) const { append_time(text += "reaction ", reaction.time); }
  void operator()(TaggedWriteback /*option*/) const { text += "tagged-writeback"; }
  void operator()(Gap /*gap*/) const { text += "gap"; }
  void operator()(End end) const { append_time(text += "end ", end.at.time_since_epoch()); }
  void operator()(const check::Mode& mode) const { text += "mode " + to_string(mode); }
  void operator()(const check::Excuse& excuse) const {
    const bool any = excuse.count == std::numeric_limits<std::uint64_t>::max();
    text += fmt::format("{} {} {} {}", words::kExcuses[raw(excuse.kind)], escaped(excuse.cause),
                        words::kExcusedWays[excuse.way ? raw(*excuse.way) : 2],
                        any ? "any" : fmt::to_string(excuse.count));
    for (const Rule* rule : excuse.rules) (text += ' ') += rule->id;
  }
  void operator()(const check::Record& record) const {
    append_time(text, record.at.time_since_epoch());
    ((text += ' ') += words::kWays[2U * raw(record.probe) + raw(record.way)]) += ' ';
    if (const auto* framed = std::get_if<check::Framed68>(&record.bytes)) {
      append_hex(text += "flit68 ", framed->id);
      append_hex(text, framed->flit.payload);
      append_hex(text, framed->flit.crc);
    } else if (const auto* flit = std::get_if<wire::Flit256>(&record.bytes)) {
      append_hex(text += "flit256 ", flit->bytes);
    } else {
      append_signal(text, std::get<wire::Signal>(record.bytes));
    }
  }
};

}  // namespace

void append_time(std::string& text, Duration time) {
  constexpr std::int64_t kPerNanosecond = 1'000'000;
  const fmt::format_int whole{time.count() / kPerNanosecond};
  text.append(whole.data(), whole.size());
  std::int64_t rest = time.count() % kPerNanosecond;
  if (rest != 0) text += '.';
  for (; rest != 0; rest = rest * 10 % kPerNanosecond)
    text += static_cast<char>('0' + rest * 10 / kPerNanosecond);
}

void append_hex(std::string& text, std::span<const std::uint8_t> bytes) {
  constexpr std::string_view kDigits = "0123456789abcdef";
  const std::size_t start = text.size();
  text.resize(start + 2 * bytes.size());
  auto digit = std::span{text}.subspan(start).begin();
  for (const std::uint8_t byte : bytes) {
    *digit++ = kDigits[byte >> 4U];
    *digit++ = kDigits[byte & 0xFU];
  }
}

void append(std::string& text, const Entry& entry) {
  std::visit(Appender{text}, entry);
  text += '\n';
}

void append(std::string& text, const check::Record& record) {
  Appender{text}(record);
  text += '\n';
}

std::string to_string(const check::Mode& mode) {
  std::string text = mode.cxl ? "cxl" : "pcie";
  if (mode.flit_mode) {
    text += mode.latency_optimized ? " 256b-lopt" : " 256b";
  } else if (mode.cxl) {
    text += " 68b";
  }
  for (const auto& [word, flag] : words::kFeatures) {
    if (mode.*flag) (text += ' ') += word;
  }
  return text;
}

}  // namespace flitlab::formats::capture
