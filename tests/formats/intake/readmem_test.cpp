#include "formats/intake/reading.h"

namespace flitlab::formats::intake {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

TEST(IntakeReadmem, WordsAreExtendedAndCommentsAndAddressesAreNoData) {
  const Outcome outcome = read_text("// 32-bit words\n@1 dead_beef /* two on a line */ 1\n@4\nA5 0x1z\nx\n",
                                    {.content = Content::kPackets, .order = ByteOrder::kWire});
  EXPECT_EQ(outcome.format, Format::kReadmemh);
  EXPECT_THAT(outcome.units, ElementsAre("deadbeef00000001", "000000a500000x1xxxxxxxxx"));
  EXPECT_THAT(outcome.notes, HasSubstr("32 bits, which meant extending 4 shorter words, first on line 2"));
  EXPECT_THAT(outcome.notes, HasSubstr("jumps 1 time"));
}

TEST(IntakeReadmem, TheCrcChoosesTheByteOrderAtEveryWidth) {
  const Texts flits = some_flits68(16);
  for (const std::size_t width : {4U, 16U, 64U, 68U}) {
    const Texts words = words_of(joined(flits), width);
    const Outcome little = read_text(joined(flipped(words), "\n"), {.content = Content::kFlits68}, "a.mem");
    EXPECT_EQ(little.units, flits) << width;
    EXPECT_THAT(little.notes, HasSubstr("Read with --byte-order little"));
    const Outcome wire = read_text(joined(words, " "), {}, "a.mem");
    EXPECT_EQ(wire.units, flits) << width;
    EXPECT_THAT(wire.notes, HasSubstr("Read with --byte-order wire"));
  }
}

TEST(IntakeReadmem, AnOrderThatIsGivenIsKeptAndQuestioned) {
  const Texts flits = some_flits256(2, wire::Layout256::kStandard);
  const Outcome outcome =
      read_text(joined(flits, "\n"), {.content = Content::kFlits256, .order = ByteOrder::kLittle}, "a.mem");
  EXPECT_EQ(outcome.units, flipped(flits));
  EXPECT_THAT(outcome.notes, HasSubstr("try --byte-order wire"));
}

TEST(IntakeReadmem, WithNoCrcToTellItTheOrderIsAskedFor) {
  EXPECT_THAT(read_text("@0 40000001", {.content = Content::kPackets}).error, HasSubstr("--byte-order"));
}

TEST(IntakeReadmem, BinaryIsKnownByItsDigits) {
  const Outcome outcome = read_text("@0\n1111_1111_0000_1111\n0111xxxx11110000\n",
                                    {.content = Content::kPackets, .order = ByteOrder::kLittle});
  EXPECT_EQ(outcome.format, Format::kReadmemb);
  EXPECT_THAT(outcome.units, ElementsAre("0ffff07x"));
}

TEST(IntakeReadmem, ADamagedWordIsReportedAndTheRestRead) {
  const Texts flits = some_flits68(4);
  const Outcome outcome =
      read_text(joined({flits[0], "7" + flits[1], "g" + flits[2].substr(1), flits[3]}, "\n"),
                {.content = Content::kFlits68}, "a.mem");
  EXPECT_THAT(outcome.units, ElementsAre(flits[0], flits[3]));
  EXPECT_THAT(outcome.bad, ::testing::MatchesRegex("2: .* wider than .*\n3: .* is not hex\n"));
}

}  // namespace
}  // namespace flitlab::formats::intake
