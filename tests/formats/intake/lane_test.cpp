#include <set>
#include "formats/intake/reading.h"

#include "formats/intake/code_8b10b.h"
#include "support/hex.h"
#include "wire/lane_coder.h"

namespace flitlab::formats::intake {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

using wire::Coding;
using wire::LaneCoder;
using wire::Rate;

std::string hex_of(const wire::LaneSymbols& lane) {
  return testing::to_hex(std::span{lane.symbols}.first(lane.length));
}

wire::OrderedSet numbered_set(unsigned lane, Coding coding) {
  return encode(wire::TrainingSet{.link = 1, .lane = static_cast<std::uint8_t>(lane), .top_rate = Rate::k32},
                coding);
}

/// Without the two symbols that DC balance may take.
std::string start_of(const wire::OrderedSet& set) { return testing::to_hex(set).substr(0, 28); }

/// Training at 32 GT/s and then `flits`, a line for each block of each lane, with a SKP after two blocks of
/// data.
Texts striped(const Texts& flits, unsigned width, bool reversed) {
  Texts lines;
  std::vector<LaneCoder> coders;
  coders.reserve(width);
  for (unsigned lane = 0; lane < width; ++lane) coders.emplace_back(Rate::k32, lane);
  const auto send = [&](const auto& code) {
    for (unsigned lane = 0; lane < width; ++lane) {
      lines.push_back(
          fmt::format("lane {}: {}", lane, hex_of(code(coders[lane], reversed ? width - 1 - lane : lane))));
    }
  };
  send([](LaneCoder& coder, unsigned) { return coder.electrical_idle_exit(); });
  send([](LaneCoder& coder, unsigned number) {
    return coder.training_set(numbered_set(number, Coding::k128b130b));
  });
  send([](LaneCoder& coder, unsigned) { return coder.start_of_data(); });
  unsigned blocks = 0;
  for (const std::string& block : words_of(joined(flits), std::size_t{16} * width)) {
    const Bytes bytes = testing::from_hex(block);
    send([&](LaneCoder& coder, unsigned number) {
      wire::OrderedSet symbols;
      for (unsigned i = 0; i < symbols.size(); ++i) symbols[i] = bytes[i * width + number];
      return coder.data(symbols);
    });
    if (++blocks == 2) send([](LaneCoder& coder, unsigned) { return coder.skp(LaneCoder::Skp::kAfterData); });
  }
  return lines;
}

TEST(IntakeLanes, TheCodingIsFollowedThroughAChangeOfRate) {
  LaneCoder slow;
  LaneCoder fast{Rate::k8, 0};
  const std::string slow_set = hex_of(slow.training_set(numbered_set(0, Coding::k8b10b)));
  std::string symbols =
      slow_set.substr(10) + slow_set + "bc1c1c1c" + "bc7c7c7c" + "0000" + hex_of(fast.electrical_idle_exit());
  symbols += hex_of(fast.training_set(numbered_set(0, Coding::k128b130b)));
  const Outcome outcome = read_text(symbols, {.content = Content::kOrderedSets, .raw_lanes = true});
  ASSERT_THAT(outcome.units,
              ElementsAre(slow_set, "bc1c1c1c", "bc7c7c7c", "00ff00ff00ff00ff00ff00ff00ff00ff",
                          ::testing::StartsWith(start_of(numbered_set(0, Coding::k128b130b)))));
  EXPECT_EQ(outcome.details[0].coding, Coding::k8b10b);
  EXPECT_EQ(outcome.details[4].coding, Coding::k128b130b);
  EXPECT_EQ(outcome.bad, "");
  EXPECT_THAT(outcome.notes, HasSubstr("8b/10b and 128b/130b, and were descrambled"));
}

TEST(IntakeLanes, ScrambledSetsAreReadWithNoEieosNoLaneNumberAndNoOption) {
  for (unsigned lane = 0; lane < 8; ++lane) {
    LaneCoder coder{Rate::k16, lane};
    const wire::OrderedSet set = numbered_set(lane, Coding::k128b130b);
    Texts lines;
    for (int i = 0; i < 9; ++i) lines.push_back(hex_of(coder.training_set(set)));
    const Outcome outcome =
        read_text(joined(lines, "\n").substr(3 * 33 + 10), {.content = Content::kOrderedSets});
    EXPECT_EQ(outcome.units.size(), 5U);
    EXPECT_THAT(outcome.units, ::testing::Each(::testing::StartsWith(start_of(set))));
  }
}

TEST(IntakeLanes, ADamagedSetIsShownAndASlipIsReported) {
  for (const Rate rate : {Rate::k2_5, Rate::k8}) {
    LaneCoder coder{rate, 0};
    Texts lines;
    for (int i = 0; i < 8; ++i) lines.push_back(hex_of(coder.training_set(numbered_set(0, coding(rate)))));
    lines[2].replace(12, 12, "010203040506");
    lines[5].resize(10);
    const Outcome outcome =
        read_text(joined(lines, "\n"), {.content = Content::kOrderedSets, .raw_lanes = true});
    EXPECT_EQ(outcome.units.size(), 7U);
    EXPECT_EQ(outcome.bad, "6: the lane slips: 5 symbols from here on are in no ordered set\n");
  }
}

TEST(IntakeLanes, FlitsAreDescrambledAndUnstriped) {
  for (const Texts& flits : {some_flits68(32), some_flits256(4, wire::Layout256::kStandard)}) {
    const Content content = flits[0].size() == 136 ? Content::kFlits68 : Content::kFlits256;
    for (const unsigned width : {1U, 4U, 8U}) {
      const Outcome outcome =
          read_text(joined(striped(flits, width, width == 4), "\n"), {.content = content, .raw_lanes = true});
      EXPECT_EQ(outcome.units, flits) << width;
      EXPECT_EQ(outcome.bad, "");
    }
  }
}

TEST(IntakeLanes, WithinADataStreamReadingBeginsAtASkp) {
  const Texts flits = some_flits68(16);
  const Texts lines = striped(flits, 4, false);
  const Outcome outcome = read_text(joined(Texts(lines.begin() + 16, lines.end()), "\n"),
                                    {.content = Content::kFlits68, .raw_lanes = true});
  EXPECT_EQ(outcome.units, Texts(flits.begin() + 2, flits.end()));
}

TEST(IntakeLanes, FlitModeDataAreDescrambledWith8b10bToo) {
  const Texts flits = some_flits256(2, wire::Layout256::kPcie);
  LaneCoder coder;
  std::string symbols = hex_of(coder.training_set(numbered_set(0, Coding::k8b10b)));
  for (const std::string& flit : flits) {
    for (const std::string& block : words_of(flit, 16)) {
      wire::OrderedSet plain;
      std::ranges::copy(testing::from_hex(block), plain.begin());
      symbols += hex_of(coder.data(plain));
    }
    symbols += hex_of(coder.skp(LaneCoder::Skp::kAfterData));
  }
  EXPECT_EQ(read_text(symbols, {.content = Content::kFlits256, .raw_lanes = true}).units, flits);
}

TEST(IntakeLanes, SymbolsMayBeNamedOrTenBitsWide) {
  const auto repeated = [](const char* text, std::size_t count) { return joined(Texts(count, text), " "); };
  for (const std::string& text :
       {"COM PAD pad 00 02 00 " + repeated("4A", 10),
        "K28.5 K23.7 KF7 D0.0 D2.0 D0.0 " + repeated("D10.2", 10),
        "1BC 1F7 1F7 000 002 000 " + repeated("04A", 10), "0FA 057 057 18B 12B 18B " + repeated("155", 10),
        "17C 3A8 3A8 346 352 346 " + repeated("2AA", 10)}) {
    EXPECT_THAT(read_text(text, {.content = Content::kOrderedSets}).units,
                ElementsAre("bcf7f70002004a4a4a4a4a4a4a4a4a4a"))
        << text;
  }
  const Outcome outcome = read_text("0FA 3FF", {.content = Content::kOrderedSets});
  EXPECT_THAT(outcome.units, ElementsAre("bcxx"));
  EXPECT_THAT(outcome.notes, HasSubstr("no 8b/10b code: 1 symbol"));
}

TEST(IntakeLanes, EveryByteHasItsTenBitCodes) {
  std::set<std::uint8_t> bytes;
  for (unsigned code = 0; code < 1024; ++code) {
    if (const auto byte = decode_symbol(code, WideSymbol::kHighFirst)) bytes.insert(*byte);
  }
  EXPECT_EQ(bytes.size(), 256U);
}

}  // namespace
}  // namespace flitlab::formats::intake
