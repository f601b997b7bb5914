#include "formats/intake/reading.h"

namespace flitlab::formats::intake {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

/// As `xxd -p` prints it.
Outcome read_stream(const std::string& hex, Content content = Content::kLink) {
  std::string text;
  for (std::size_t at = 0; at < hex.size(); at += 60) text += hex.substr(at, 60) + "\n";
  return read_text(text, {.content = content});
}

TEST(IntakeStream, FlitsAreFoundFromAnyOffset) {
  for (const Texts& flits : {some_flits68(5), some_flits256(5, wire::Layout256::kStandard),
                             some_flits256(5, wire::Layout256::kLatencyOptimized)}) {
    for (std::size_t digits = 2; digits < flits[0].size(); digits += 26) {
      const Outcome outcome = read_stream(joined(flits).substr(digits));
      EXPECT_EQ(outcome.units, Texts(flits.begin() + 1, flits.end())) << digits;
      EXPECT_EQ(outcome.bad, "");
    }
  }
}

TEST(IntakeStream, FlitsWithoutACrcAreFoundByTheirProtocolIdsEvenAmongBytesLikeThem) {
  const std::string io = std::string(132, 'f') + "0000";
  const std::string null = "9999" + std::string(132, '0');
  EXPECT_THAT(read_stream(joined({io, io, null, io}).substr(20)).units, ElementsAre(io, null, io));
}

TEST(IntakeStream, DamagedFlitsAreShownAndNotSkipped) {
  for (Texts flits : {some_flits68(6), some_flits256(6, wire::Layout256::kStandard)}) {
    for (const std::size_t damaged : {0U, 2U, 3U, 5U}) flits[damaged].replace(0, 16, "0123456789abcdef");
    const Outcome outcome = read_stream(joined(flits));
    EXPECT_EQ(outcome.units, flits);
    EXPECT_EQ(outcome.bad, "");
  }
}

TEST(IntakeStream, ASlipIsReportedAndTheFlitsAreFoundAgain) {
  const Texts flits = some_flits68(5);
  const Outcome outcome = read_stream(joined({flits[0], flits[1], flits[2].substr(8), flits[3], flits[4]}));
  ASSERT_THAT(outcome.units, ElementsAre(flits[0], flits[1], flits[3], flits[4]));
  EXPECT_EQ(outcome.bad, "5: the stream slips: 64 bytes from here on are in no 68B flit\n");
  EXPECT_TRUE(outcome.details[2].after_gap);
}

TEST(IntakeStream, UnknownBitsFollowTheirBytes) {
  Texts flits = some_flits68(4);
  flits[2].replace(51, 3, "xxx");
  EXPECT_EQ(read_stream(joined(flits)).units, flits);
}

TEST(IntakeStream, ANullFlitThatEdsCutShortIsMadeUp) {
  const Texts flits = some_flits68(2);
  const std::string null = "4b4b" + std::string(132, '0');
  EXPECT_THAT(read_stream(joined({flits[0], null.substr(0, 24), flits[1], null.substr(0, 8)})).units,
              ElementsAre(flits[0], null, flits[1], null));
}

TEST(IntakeStream, BytesThatHoldNoFlitAreReported) {
  const Outcome outcome =
      read_text(joined(words_of(std::string(600, '7'), 4), "\n"), {.content = Content::kFlits68}, "a.mem");
  EXPECT_THAT(outcome.units, ElementsAre());
  EXPECT_EQ(outcome.bad, "1: no 68B flit was found in the 300 bytes from here on\n");
}

TEST(IntakeStream, ItGoesOnPastTheRowsThatWereHeldBack) {
  const Texts flits = some_flits68(2500);
  EXPECT_TRUE(read_stream(joined(flits).substr(2), Content::kFlits68).units ==
              Texts(flits.begin() + 1, flits.end()));
}

}  // namespace
}  // namespace flitlab::formats::intake
