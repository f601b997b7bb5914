#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <optional>

#include "base/rules/catalogue.h"
#include "formats/capture/format.h"
#include "formats/capture/words.h"
#include "formats/text.h"

namespace flitlab::formats::capture {
namespace {

constexpr std::string_view kPastedSpace = "\xC2\xA0";  // U+00A0, as mail and web pages have it.
constexpr std::uint8_t kNoDigit = 0xFF;
constexpr auto kDigitValues = [] {
  std::array<std::uint8_t, 256> values{};
  values.fill(kNoDigit);
  for (std::uint8_t value = 0; value < 16; ++value) {
    values[static_cast<unsigned char>(std::string_view{"0123456789abcdef"}[value])] = value;
    values[static_cast<unsigned char>(std::string_view{"0123456789ABCDEF"}[value])] = value;
  }
  return values;
}();

bool read_hex(std::string_view digits, std::span<std::uint8_t> bytes) {
  if (digits.size() != 2 * bytes.size()) return false;
  unsigned seen = 0;
  for (std::size_t i = 0; i < bytes.size(); ++i) {
    const unsigned high = kDigitValues[static_cast<unsigned char>(digits[2 * i])];
    const unsigned low = kDigitValues[static_cast<unsigned char>(digits[2 * i + 1])];
    seen |= high | low;
    bytes[i] = static_cast<std::uint8_t>(high << 4U | low);
  }
  return seen != kNoDigit;
}

std::optional<std::uint64_t> read_number(std::string_view digits, int base = 10) {
  std::uint64_t value = 0;
  const char* const last = std::to_address(digits.end());
  const auto [end, error] = std::from_chars(std::to_address(digits.begin()), last, value, base);
  return error == std::errc{} && end == last ? std::optional{value} : std::nullopt;
}

/// The words of a line. The first that is not what was expected is kept as the error, and reading goes on
/// with harmless values.
class Cursor {
 public:
  explicit Cursor(std::string_view line) : rest_{line.substr(0, line.find('#'))} { advance(); }

  [[nodiscard]] bool at_end() const { return next_.empty(); }
  [[nodiscard]] std::string_view peek() const { return next_; }
  bool accept(std::string_view word) {
    if (next_ != word) return false;
    advance();
    return true;
  }
  void skip_rest() { next_ = rest_ = {}; }

  std::optional<std::size_t> accept_one_of(std::span<const std::string_view> choices) {
    const auto found = std::ranges::find(choices, next_);
    if (found == choices.end()) return std::nullopt;
    advance();
    return static_cast<std::size_t>(found - choices.begin());
  }
  std::size_t one_of(std::span<const std::string_view> choices) {
    const std::optional<std::size_t> index = accept_one_of(choices);
    if (!index) expected(either(std::vector<std::string>{choices.begin(), choices.end()}));
    return index.value_or(0);
  }

  std::uint64_t number(std::string_view what, int base, std::uint64_t least, std::uint64_t most) {
    const std::optional<std::uint64_t> value = read_number(next_, base);
    return take(value && *value >= least && *value <= most, what) ? *value : least;
  }

  Duration time() {
    constexpr std::size_t kDecimals = 6;
    constexpr std::uint64_t kMost = 3'600'000'000'000;
    const std::size_t point = std::min(next_.find('.'), next_.size());
    const std::string_view decimals = point == next_.size() ? "0" : next_.substr(point + 1);
    const std::optional<std::uint64_t> whole = read_number(next_.substr(0, point));
    std::optional<std::uint64_t> part = read_number(decimals);
    if (!take(whole && *whole <= kMost && part && decimals.size() <= kDecimals,
              "a time in ns, of at most an hour and with at most 6 decimals"))
      return {};
    for (std::size_t i = decimals.size(); i < kDecimals; ++i) *part *= 10;
    return Duration{static_cast<std::int64_t>(*whole * 1'000'000 + *part)};
  }

  void hex(std::span<std::uint8_t> bytes) {
    if (read_hex(next_, bytes)) [[likely]] {
      advance();
    } else if (next_.size() != 2 * bytes.size() && !at_end()) {
      refuse(fmt::format("expected {} hex digits, and found {} characters", 2 * bytes.size(), next_.size()));
    } else {
      expected(fmt::format("{} hex digits", 2 * bytes.size()));
    }
  }

  /// With each `%XX` made a byte.
  std::string name() {
    std::string text;
    for (std::size_t at = 0; at < next_.size(); ++at) {
      std::array<std::uint8_t, 1> byte{};
      const bool escape = next_[at] == '%' && read_hex(next_.substr(at + 1, 2), byte);
      text += escape ? static_cast<char>(byte[0]) : next_[at];
      at += escape ? 2 : 0;
    }
    advance();
    return text;
  }

  const Rule* rule() {
    for (const rules::Chapter& chapter : rules::kCatalogue) {
      for (const Rule* rule : chapter.rules) {
        if (accept(rule->id)) return rule;
      }
    }
    expected("a rule's id");
    return nullptr;
  }

  void expected(std::string_view what) {
    constexpr std::size_t kShown = 24;
    refuse(at_end() ? fmt::format("expected {}, and the line ends", what)
                    : fmt::format("expected {}, and found '{}{}'", what, printable(next_.substr(0, kShown)),
                                  next_.size() > kShown ? "..." : ""));
  }
  void refuse(std::string cause) {
    if (next_.find(kPastedSpace) != std::string_view::npos)
      cause = "this line has a non-breaking space; make it a plain one";
    if (error_.empty()) error_ = std::move(cause);
    skip_rest();
  }

  template <typename T>
  Expected<T> finish(T value) {
    if (!at_end()) expected("the end of the line");
    if (!error_.empty()) return tl::unexpected{Error{{}, error_}};
    return value;
  }

 private:
  bool take(bool good, std::string_view what) {
    good ? advance() : expected(what);
    return good;
  }

  void advance() {
    const auto blank = [](char letter) { return letter == ' ' || letter == '\t'; };
    while (!rest_.empty() && blank(rest_.front())) rest_.remove_prefix(1);
    next_ = rest_.substr(0, rest_.find(' '));
    next_ = next_.substr(0, next_.find('\t'));
    rest_.remove_prefix(next_.size());
  }

  std::string_view rest_;
  std::string_view next_;
  std::string error_;
};

wire::Signal read_signal(Cursor& line, wire::Signal::Kind kind) {
  using enum wire::Signal::Kind;
  wire::Signal signal{.kind = kind};
  if (kind == kElectricalIdle) return signal;
  signal.rate = static_cast<wire::Rate>(line.one_of(words::kRates));
  signal.lanes = static_cast<wire::Lanes>(
      line.number("a mask of lanes in hex", 16, 0, wire::first_lanes(wire::kMaxLanes)));
  if (kind == kDataStream) {
    signal.framing.unit = static_cast<wire::Framing::Unit>(line.one_of(words::kUnits));
    signal.framing.sync_header_bypass = line.accept("bypass");
    signal.reversed = line.accept("reversed");
  }
  wire::OrderedSet set{};
  for (unsigned lane = 0, read = 0; lane < wire::kMaxLanes && kind == kOrderedSets; ++lane) {
    if (!wire::has_lane(signal.lanes, lane)) continue;
    // One alone stands for all lanes.
    if (read != 1 || !line.at_end()) {
      line.hex(set);
      ++read;
    }
    signal.sets[lane] = set;
  }
  return signal;
}

void read_record(Cursor& line, check::Record& record) {
  record.at = Instant{line.time()};
  const std::size_t way = line.one_of(words::kWays);
  record.way = static_cast<Direction>(way % 2);
  record.probe = static_cast<check::Record::Probe>(way / 2);
  const std::size_t content = line.one_of(words::kContents);
  if (words::kContents[content] == "flit68") {
    std::array<std::uint8_t, 68> bytes{};
    line.hex(bytes);
    auto& [id, flit] = record.bytes.emplace<check::Framed68>();
    id = {bytes[0], bytes[1]};
    std::ranges::copy(std::span{bytes}.subspan(2, wire::kPayloadBytes), flit.payload.begin());
    flit.crc = {bytes[66], bytes[67]};
  } else if (words::kContents[content] == "flit256") {
    line.hex(record.bytes.emplace<wire::Flit256>().bytes);
  } else {
    record.bytes = read_signal(line, static_cast<wire::Signal::Kind>(content));
  }
}

check::Excuse read_excuse(Cursor& line, std::size_t kind) {
  check::Excuse excuse{.kind = static_cast<check::Excuse::Kind>(kind), .cause = line.name()};
  if (const std::size_t way = line.one_of(words::kExcusedWays); way < 2)
    excuse.way = static_cast<Direction>(way);
  if (!line.accept("any")) excuse.count = line.number("a count, or 'any'", 10, 0, excuse.count);
  while (!line.at_end()) excuse.rules.push_back(line.rule());
  return excuse;
}

check::Mode read_mode(Cursor& line) {
  constexpr auto kProtocols = std::to_array<std::string_view>({"pcie", "cxl"});
  constexpr auto kFlits = std::to_array<std::string_view>({"68b", "256b", "256b-lopt"});
  check::Mode mode{.cxl = line.one_of(kProtocols) == 1};
  if (!mode.cxl) {
    mode.flit_mode = line.accept(kFlits[1]);
    return mode;
  }
  const std::size_t flit = line.one_of(kFlits);
  mode.flit_mode = flit > 0;
  mode.latency_optimized = flit > 1;
  while (!line.at_end()) {
    const auto* feature = std::ranges::find(words::kFeatures, line.peek(), &words::Feature::word);
    if (feature == words::kFeatures.end() || !line.accept(feature->word)) {
      line.expected("cache, mem, mld or io-throttle");
    } else {
      mode.*feature->flag = true;
    }
  }
  return mode;
}

Entry read_directive(Cursor& line) {
  if (line.accept(kMagic)) {
    const std::uint64_t version = line.number("a version", 10, 0, UINT64_MAX);
    if (version != kVersion)
      line.refuse(
          fmt::format("this capture is of version {}, and this flitlab reads only {}", version, kVersion));
    return Heading{};
  }
  if (const auto of = line.accept_one_of(words::kNames)) return Name{static_cast<Name::Of>(*of), line.name()};
  if (const auto kind = line.accept_one_of(words::kExcuses)) return read_excuse(line, *kind);
  if (line.accept("reaction")) return Reaction{line.time()};
  if (line.accept("tagged-writeback")) return TaggedWriteback{};
  if (line.accept("gap")) return Gap{};
  if (line.accept("end")) return End{Instant{line.time()}};
  if (line.accept("mode")) return read_mode(line);
  if (!line.at_end()) line.expected("a time or a keyword");
  return Remark{};
}

}  // namespace

bool is_capture(std::string_view head) {
  while (!head.empty()) {
    const std::string_view line = head.substr(0, head.find_first_of("\r\n"));
    if (const Cursor cursor{line}; !cursor.at_end()) {
      const Expected<Entry> entry = parse(line);
      return cursor.peek().starts_with(kMagic) || (entry && std::holds_alternative<check::Record>(*entry));
    }
    head.remove_prefix(std::min(line.size() + 1, head.size()));
  }
  return false;
}

std::optional<Direction> way_of_readmemh(std::string_view head) {
  constexpr std::size_t kRoomForNotes = 4096;
  std::string text{head.substr(0, kRoomForNotes)};
  for (std::size_t at = 0; (at = text.find(kPastedSpace, at)) != std::string::npos;)
    text.replace(at, kPastedSpace.size(), " ");
  const std::size_t heading = text.find(kReadmemhMagic);
  const std::size_t down = text.find(", going down", heading);
  const std::size_t up = text.find(", going up", heading);
  if (down == up) return std::nullopt;
  return up < down ? Direction::kUp : Direction::kDown;
}

Expected<Entry> parse(std::string_view line) {
  Cursor cursor{line};
  if (cursor.at_end() || kDigitValues[static_cast<unsigned char>(cursor.peek().front())] >= 10)
    return cursor.finish(read_directive(cursor));
  Expected<Entry> entry{tl::in_place, std::in_place_type<check::Record>};
  read_record(cursor, std::get<check::Record>(*entry));
  if (const Expected<bool> whole = cursor.finish(true); !whole) entry = tl::unexpected{whole.error()};
  return entry;
}

Expected<check::Mode> parse_mode(std::string_view words) {
  std::string spaced = lower_case(words);
  std::ranges::replace(spaced, ',', ' ');
  Cursor cursor{spaced};
  return cursor.finish(read_mode(cursor));
}

}  // namespace flitlab::formats::capture
