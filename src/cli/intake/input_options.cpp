#include "cli/intake/input_options.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <memory>
#include <optional>
#include <string_view>

#include "formats/text.h"
#include "wire/signal.h"

namespace flitlab::cli {
namespace {

namespace intake = formats::intake;

template <typename T>
struct Choice {
  std::string_view name;
  T value;
};

constexpr auto kInputFormats =
    std::to_array<Choice<intake::Format>>({{"hex", intake::Format::kHex},
                                           {"dump", intake::Format::kDump},
                                           {"readmemh", intake::Format::kReadmemh},
                                           {"readmemb", intake::Format::kReadmemb},
                                           {"ila", intake::Format::kIla},
                                           {"signaltap", intake::Format::kSignalTap}});
constexpr auto kByteOrders =
    std::to_array<Choice<intake::ByteOrder>>({{"wire", intake::ByteOrder::kWire},
                                              {"little", intake::ByteOrder::kLittle},
                                              {"reversed", intake::ByteOrder::kReversed}});
constexpr auto kWays = std::to_array<Choice<Direction>>({{"down", Direction::kDown}, {"up", Direction::kUp}});
constexpr auto kRadixes =
    std::to_array<Choice<unsigned>>({{"hex", 16}, {"binary", 2}, {"octal", 8}, {"decimal", 10}});
constexpr auto kFlitSizes = std::to_array<Choice<unsigned>>({{"68", 68}, {"66", 66}, {"64", 64}});
constexpr unsigned kMaxWordBits = 65'536;

template <typename T, std::size_t N>
Expected<> choose(std::string_view option, const std::string& word, const std::array<Choice<T>, N>& choices,
                  std::optional<T>& chosen) {
  if (word.empty()) return {};
  std::vector<std::string> names;
  for (const auto& [name, value] : choices) {
    if (name == formats::lower_case(word)) {
      chosen = value;
      return {};
    }
    names.emplace_back(name);
  }
  return fail(fmt::format("{} {}", option, word), "expected {}", formats::either(names));
}

std::optional<unsigned> whole_number(std::string_view text) {
  unsigned value = 0;
  const char* const end = std::to_address(text.end());
  const auto parsed = std::from_chars(std::to_address(text.begin()), end, value);
  return parsed.ec == std::errc{} && parsed.ptr == end ? std::optional{value} : std::nullopt;
}

/// "rx_data", "up=rx_data", "lane3=rx_data" or "up.lane3=rx_data".
struct NamedColumn {
  std::optional<Direction> way;
  std::optional<unsigned> lane;
  std::string name;
};

Expected<NamedColumn> named_column(std::string_view option, const std::string& text) {
  const std::size_t equals = text.find('=');
  NamedColumn column{.name = equals == std::string::npos ? text : text.substr(equals + 1)};
  const std::string stream = equals == std::string::npos ? "" : formats::lower_case(text.substr(0, equals));
  std::string_view rest = stream;
  for (const auto& [name, way] : kWays) {
    if (column.way || !rest.starts_with(name)) continue;
    column.way = way;
    rest.remove_prefix(name.size());
    if (rest.starts_with('.')) rest.remove_prefix(1);
  }
  if (rest.starts_with("lane")) column.lane = whole_number(rest.substr(4));
  if (column.name.empty() || (!rest.empty() && column.lane.value_or(wire::kMaxLanes) >= wire::kMaxLanes)) {
    return fail(fmt::format("{} {}", option, text),
                "expected a column's name, after down=, up=, lane0= to lane15= or the like of up.lane3= if "
                "there are several streams");
  }
  return column;
}

/// A column that names no direction, or no lane, serves each.
template <typename Apply>
Expected<> qualify(std::string_view option, const std::vector<std::string>& texts,
                   std::vector<intake::Probe>& probes, const Apply& apply) {
  for (const std::string& text : texts) {
    const auto column = named_column(option, text);
    if (!column) return tl::unexpected{column.error()};
    bool used = false;
    for (intake::Probe& probe : probes) {
      if ((column->way && column->way != probe.way) || (column->lane && column->lane != probe.lane)) continue;
      apply(probe, column->name);
      used = true;
    }
    if (!used) return fail(fmt::format("{} {}", option, text), "no --data names that stream's bytes");
  }
  return {};
}

Expected<> gather_probes(const InputOptions& given, std::vector<intake::Probe>& probes) {
  for (const std::string& text : given.data) {
    const auto column = named_column("--data", text);
    if (!column) return tl::unexpected{column.error()};
    auto probe = std::ranges::find_if(probes, [&](const intake::Probe& known) {
      return known.way == column->way && known.lane == column->lane;
    });
    if (probe == probes.end()) probe = probes.insert(probe, {.way = column->way, .lane = column->lane});
    probe->data.push_back(column->name);
  }
  const auto add_valid = [](intake::Probe& probe, const std::string& name) { probe.valid.push_back(name); };
  const auto set_last = [](intake::Probe& probe, const std::string& name) { probe.last = name; };
  return qualify("--valid", given.valid, probes, add_valid).and_then([&] {
    return qualify("--last", given.last, probes, set_last);
  });
}

}  // namespace

std::vector<Argument> InputOptions::arguments() {
  return {
      {"--direction", "down|up", "Which way the bytes went: down is from the host. Picks one of two ways",
       &direction},
      {"--format", "FORMAT", "hex, dump, readmemh, readmemb, ila or signaltap; by default as the file looks",
       &format},
      {"--byte-order", "ORDER",
       "Which byte was sent first: wire (leftmost), little (rightmost of a word), reversed (of a line)",
       &byte_order},
      {"--data", "[STREAM=]COLUMN", "A CSV's data column. STREAM is down, up, lane3 or up.lane3", &data},
      {"--valid", "[STREAM=]COLUMN",
       "A column that is 1 when the data count, or !COLUMN for 0. Repeat for ready", &valid},
      {"--last", "[STREAM=]COLUMN", "A column that is 1 in a packet's last row", &last},
      {"--radix", "RADIX", "hex, binary, octal or decimal, for a CSV that does not say", &radix},
      {"--word-bits", "N", "The width of a word, where leading zeros are left out", &word_bits},
      {"--flit-bytes", "68|66|64", "66 if 68B flits lack the protocol ID, 64 if the CRC too", &flit_bytes},
      {"--raw-lanes", "", "The bytes are symbols as lanes carry them: find the coding, and descramble",
       &raw_lanes},
  };
}

Expected<intake::Options> InputOptions::options(intake::Content content) const {
  intake::Options options{.content = content, .raw_lanes = raw_lanes};
  if (!word_bits.empty()) {
    const unsigned bits = whole_number(word_bits).value_or(0);
    if (bits == 0 || bits % 8 != 0 || bits > kMaxWordBits) {
      return fail("--word-bits " + word_bits, "expected a multiple of 8, up to {}", kMaxWordBits);
    }
    options.word_bits = bits;
  }
  for (const Expected<>& step : {choose("--format", format, kInputFormats, options.format),
                                 choose("--byte-order", byte_order, kByteOrders, options.order),
                                 choose("--direction", direction, kWays, options.way),
                                 choose("--radix", radix, kRadixes, options.radix),
                                 choose("--flit-bytes", flit_bytes, kFlitSizes, options.flit_bytes),
                                 gather_probes(*this, options.probes)}) {
    if (!step) return tl::unexpected{step.error()};
  }
  if (options.radix && data.empty()) return fail("--radix", "this is for the columns that --data names");
  if (!last.empty() && content != intake::Content::kPackets)
    return fail("--last", "this is for packets; flits and ordered sets have a fixed size");
  if (options.flit_bytes && content != intake::Content::kFlits68 && content != intake::Content::kLink)
    return fail("--flit-bytes", "this is for 68B flits");
  return options;
}

}  // namespace flitlab::cli
