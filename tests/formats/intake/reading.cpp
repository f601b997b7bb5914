#include "formats/intake/reading.h"

#include <algorithm>

#include "base/random.h"
#include "support/hex.h"
#include "wire/crc16.h"
#include "wire/seal256.h"

namespace flitlab::formats::intake {
namespace {

class Collector final : public Sink {
 public:
  void take(const Unit& unit) override {
    std::string hex = testing::to_hex(unit.bytes);
    for (std::size_t i = 0; i < unit.unknown.size(); ++i) {
      if (unit.unknown[i] >> 4U != 0) hex[2 * i] = 'x';
      if ((unit.unknown[i] & 0xFU) != 0) hex[2 * i + 1] = 'x';
    }
    outcome.units.push_back(hex);
    Unit& kept = outcome.details.emplace_back(unit);
    kept.bytes = kept.unknown = {};
  }
  void reject(const BadLine& bad) override { outcome.bad += fmt::format("{}: {}\n", bad.line, bad.cause); }

  Outcome outcome;
};

}  // namespace

Outcome read_text(const std::string& text, const Options& options, const std::string& name) {
  Lines lines = Lines::of(text, name);
  Collector collector;
  if (const auto summary = read(lines, options, collector)) {
    collector.outcome.notes = joined(summary->notes, "\n");
    collector.outcome.format = summary->format;
  } else {
    collector.outcome.error = summary.error().where + ": " + summary.error().cause;
  }
  return collector.outcome;
}

Texts some_flits68(std::size_t count) {
  Random random{68};
  Texts flits(count);
  for (std::string& hex : flits) {
    wire::Flit68 flit;
    for (std::uint8_t& byte : flit.payload) byte = static_cast<std::uint8_t>(random.next());
    wire::seal(flit);
    hex = "5555" + testing::to_hex(flit.payload) + testing::to_hex(flit.crc);
  }
  return flits;
}

Texts some_flits256(std::size_t count, wire::Layout256 layout) {
  Random random{256};
  Texts flits(count);
  for (std::string& hex : flits) {
    wire::Flit256 flit;
    for (std::uint8_t& byte : flit.bytes) byte = static_cast<std::uint8_t>(random.next());
    wire::seal(flit, layout);
    hex = testing::to_hex(flit.bytes);
  }
  return flits;
}

std::string joined(const Texts& parts, std::string_view after_each) {
  std::string text;
  for (const std::string& part : parts) text.append(part).append(after_each);
  return text;
}

Texts words_of(const std::string& hex, std::size_t bytes) {
  Texts words;
  for (std::size_t at = 0; at < hex.size(); at += 2 * bytes) {
    words.emplace_back(hex.substr(at, 2 * bytes)).resize(2 * bytes, '0');
  }
  return words;
}

Texts flipped(Texts words) {
  for (std::string& word : words) {
    Texts bytes = words_of(word, 1);
    std::ranges::reverse(bytes);
    word = joined(bytes);
  }
  return words;
}

}  // namespace flitlab::formats::intake
