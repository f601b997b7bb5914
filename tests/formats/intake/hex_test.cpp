#include "formats/capture/format.h"
#include "formats/intake/reading.h"
#include "support/scratch.h"

namespace flitlab::formats::intake {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

Outcome read_packets(const std::string& text) { return read_text(text, {.content = Content::kPackets}); }

TEST(IntakeHex, EveryWayOfWritingGivesTheSameBytes) {
  for (const char* text : {"0a1bc2ff",
                           "0A1BC2FF\n",
                           "0x0a1bc2ff",
                           "0X0A 0X1B 0XC2 0XFF",
                           "0a 1b\tc2  ff ",
                           "0a,1b, c2;ff,",
                           "0a:1b:c2:ff",
                           "0a: 1b: c2: ff",
                           "0a-1b-c2-ff",
                           "0a1b_c2ff",
                           "{0xa, 0x1b, 0xc2, 0xff};",
                           R"("\x0a\x1b\xc2\xff")",
                           "0ah 1Bh c2h FFh",
                           "32'ha1b_c2ff",
                           "16'h0a1b 'hc2ff",
                           "0a1bc2ff\r\n",
                           "\r0a1bc2ff\r",
                           "\uFEFF0a1bc2ff",
                           "0a1b\u00A0c2ff",
                           "# 11\n\n0a1bc2ff# 22\n// 33\n",
                           "/* 11\n22 */ 0a1b /* 33 */ c2ff // 44",
                           "[0a 1b c2 ff]"}) {
    const Outcome outcome = read_packets(text);
    EXPECT_THAT(outcome.units, ElementsAre("0a1bc2ff")) << text;
    EXPECT_EQ(outcome.bad + outcome.notes + outcome.error, "") << text;
  }
}

TEST(IntakeHex, WhatCouldBeReadTwoWaysIsRefusedWithItsCause) {
  for (const auto& [text, cause] :
       std::vector<std::pair<std::string, std::string>>{{"0a1bc2f", "odd number of digits"},
                                                        {"0a 1 b c2", "odd number of digits"},
                                                        {"0x40000001 0xf", "--word-bits"},
                                                        {"4000001 2100000f fee00000", "odd number of digits"},
                                                        {"0a1g", "'0a1g' is not hex"},
                                                        {"0a \x1b[2J", "'\\x1b'"},
                                                        {"0a 1b | note", "'|' is not hex"},
                                                        {"8'h123", "more than 8 bits"},
                                                        {"12'h123", "not whole bytes"},
                                                        {"lane 16: 0a", "0 to 15"},
                                                        {"4000s 0a", "an hour"},
                                                        {"/* 0a\n1b", "never ends"}}) {
    const Outcome outcome = read_packets(text);
    EXPECT_THAT(outcome.units, ElementsAre()) << text;
    EXPECT_THAT(outcome.bad, ::testing::AllOf(::testing::StartsWith("1: "), HasSubstr(cause))) << text;
  }
  EXPECT_THAT(read_text("0010: 0a 1b", {.content = Content::kPackets, .format = Format::kHex}).bad,
              HasSubstr("offset"));
}

TEST(IntakeHex, WordsThatCountUpAreNoOffsets) {
  EXPECT_THAT(read_packets("00000001 0000000f 01000000\n00000009 0000000f 01000000\n").units,
              ElementsAre("000000010000000f01000000", "000000090000000f01000000"));
}

TEST(IntakeHex, WordBitsRestoreLeadingZeros) {
  EXPECT_THAT(read_text("0x4000001 0xf 0", {.content = Content::kPackets, .word_bits = 32}).units,
              ElementsAre("040000010000000f00000000"));
}

TEST(IntakeHex, UnknownDigitsStayUnknown) {
  EXPECT_THAT(read_packets("0a xx 1Z 0x ?2\n0b\n").units, ElementsAre("0axx1x0xx2", "0b"));
}

TEST(IntakeHex, LabelsGiveTimeDirectionAndLane) {
  const Outcome outcome = read_packets("12.5ns down lane 3: 0a\n2 us UP: 0b\n0c\n");
  ASSERT_THAT(outcome.units, ElementsAre("0a", "0b", "0c"));
  EXPECT_EQ(outcome.details[0].at, Instant{Duration{12'500'000}});
  EXPECT_EQ(outcome.details[0].way, Direction::kDown);
  EXPECT_EQ(outcome.details[0].lane, 3U);
  EXPECT_EQ(outcome.details[1].at, Instant{Duration{2'000'000'000}});
  EXPECT_EQ(outcome.details[1].way, Direction::kUp);
  EXPECT_FALSE(outcome.details[2].at || outcome.details[2].way || outcome.details[2].lane);
}

TEST(IntakeHex, ADirectionPicksOneWayAndSaysWhatItLeftOut) {
  const Outcome outcome =
      read_text("down 0a\nup 0b\n0c\n", {.content = Content::kPackets, .way = Direction::kUp});
  ASSERT_THAT(outcome.units, ElementsAre("0b", "0c"));
  EXPECT_EQ(outcome.details[1].way, Direction::kUp);
  EXPECT_THAT(outcome.notes, HasSubstr("other way: 1 row"));
}

TEST(IntakeHex, ABadLineIsReportedAndOnlyLostDataLeaveAGap) {
  const Texts flits = some_flits68(4);
  const Outcome outcome =
      read_text(joined({flits[0], "Trigger two", flits[1], flits[2].substr(2), flits[3]}, "\n"),
                {.content = Content::kFlits68});
  ASSERT_THAT(outcome.units, ElementsAre(flits[0], flits[1], flits[3]));
  EXPECT_EQ(outcome.bad, "2: 'Trigger' is not hex\n4: 67 bytes, where a 68B flit has 68\n");
  EXPECT_FALSE(outcome.details[1].after_gap);
  EXPECT_TRUE(outcome.details[2].after_gap);
  EXPECT_EQ(outcome.details[2].line, 5U);
}

TEST(IntakeHex, AFlitWithAByteToSpareIsABadLine) {
  EXPECT_THAT(read_text(some_flits68(1)[0] + "00", {.content = Content::kFlits68}).bad,
              HasSubstr("69 bytes"));
}

TEST(IntakeHex, TheOtherByteOrderIsSuggestedAndNotTaken) {
  const Texts flits = some_flits68(3);
  const std::string text = joined(flipped(flits), "\n");
  const Outcome outcome = read_text(text, {.content = Content::kFlits68});
  EXPECT_EQ(outcome.units, flipped(flits));
  EXPECT_THAT(outcome.notes, HasSubstr("Only the other byte order gives good CRCs: try --byte-order little"));
  const Outcome told = read_text(text, {.content = Content::kFlits68, .order = ByteOrder::kLittle});
  EXPECT_EQ(told.units, flits);
  EXPECT_EQ(told.notes, "");
  EXPECT_THAT(read_text(joined(words_of(flipped(flits)[0], 1), " "), {.content = Content::kFlits68}).notes,
              HasSubstr("--byte-order reversed"));
}

TEST(IntakeHex, FlitsWithoutTheirProtocolIdAreKnownByTheirCrcAndWithoutThatMustBeDeclared) {
  const std::string flit = some_flits68(1)[0];
  const Outcome found = read_text(flit.substr(4), {.content = Content::kFlits68});
  EXPECT_THAT(found.units, ElementsAre(flit));
  EXPECT_THAT(found.notes, HasSubstr("no protocol ID"));
  EXPECT_THAT(read_text(flit.substr(4, 128), {.content = Content::kFlits68}).bad,
              HasSubstr("--flit-bytes 64"));
  const Outcome bare = read_text(flit.substr(4, 128), {.content = Content::kFlits68, .flit_bytes = 64});
  ASSERT_THAT(bare.units, ElementsAre(flit));
  EXPECT_TRUE(bare.details[0].crc_absent);
}

TEST(IntakeHex, ALinkHasSetsAndFlitsBySize) {
  const Outcome outcome = read_text(joined({"bcf7f7803ec04a4a4a4a4a4a4a4a4a4a", some_flits68(1)[0],
                                            some_flits256(1, wire::Layout256::kStandard)[0]},
                                           "\n"),
                                    {});
  ASSERT_EQ(outcome.details.size(), 3U);
  EXPECT_EQ(outcome.details[0].content, Content::kOrderedSets);
  EXPECT_EQ(outcome.details[1].content, Content::kFlits68);
  EXPECT_EQ(outcome.details[2].content, Content::kFlits256);
}

TEST(IntakeLines, ALineLongerThanTheBufferComesInPiecesUnderOneNumber) {
  std::string text = "a\r\n";
  while (text.size() < Lines::kMaxLineBytes + 1000) text += "0123456789 ";
  Lines lines = Lines::of(text + "\nb");
  EXPECT_EQ(lines.next(), "a");
  const std::string first{lines.next().value()};
  EXPECT_TRUE(lines.cut());
  EXPECT_TRUE(first.ends_with(' '));
  EXPECT_TRUE(first + std::string{lines.next().value()} == text.substr(3));
  EXPECT_EQ(lines.number(), 2U);
  EXPECT_EQ(lines.next(), "b");
  EXPECT_EQ(lines.number(), 3U);
  EXPECT_FALSE(lines.next());
}

TEST(IntakeLines, WhatCannotBeReadSaysWhy) {
  const testing::Scratch scratch;
  EXPECT_THAT(Lines::open(scratch.path("absent")).error().cause, HasSubstr("No such file"));
  EXPECT_THAT(Lines::open(scratch.path()).error().cause, HasSubstr("directory"));
  EXPECT_THAT(Lines::open(scratch.write("raw", {"\x55\x55\0", 3})).error().cause,
              HasSubstr("not UTF-8 text"));
}

TEST(IntakeCapture, OurOwnGivesWhatTheTransmittersSent) {
  const std::string flit = some_flits256(1, wire::Layout256::kLatencyOptimized)[0];
  std::string text;
  capture::append(text, capture::Heading{});
  capture::append(text, check::Mode{.cxl = true, .flit_mode = true, .latency_optimized = true, .mem = true});
  text += joined(
      {"1.5 up flit256 " + flit, "2 up-rx flit256 " + flit, "3 sideways", "4 down flit256 " + flit}, "\n");
  const Outcome outcome = read_text(text, {.content = Content::kFlits256});
  ASSERT_THAT(outcome.units, ElementsAre(flit, flit));
  EXPECT_EQ(outcome.details[0].at, Instant{Duration{1'500'000}});
  EXPECT_EQ(outcome.details[0].way, Direction::kUp);
  EXPECT_EQ(outcome.details[0].layout, wire::Layout256::kLatencyOptimized);
  EXPECT_THAT(outcome.bad, ::testing::StartsWith("5: "));
  EXPECT_THAT(read_text("flitlab-capture 99\n", {}).error, ::testing::StartsWith("input:1: "));
}

}  // namespace
}  // namespace flitlab::formats::intake
