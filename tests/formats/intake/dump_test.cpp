#include "formats/intake/reading.h"

namespace flitlab::formats::intake {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

Outcome read_dump(const std::string& text) { return read_text(text, {.content = Content::kPackets}); }

TEST(IntakeDump, EachProgramsOutputGivesTheBytesItWasGiven) {
  const std::string bytes = "636166652031323334207c2361627c7f" + std::string(96, '0') + "80016265656635";
  const Texts dumps{
      // xxd
      R"(00000000: 6361 6665 2031 3233 3420 7c23 6162 7c7f  cafe 1234 |#ab|.
00000010: 0000 0000 0000 0000 0000 0000 0000 0000  ................
00000020: 0000 0000 0000 0000 0000 0000 0000 0000  ................
00000030: 0000 0000 0000 0000 0000 0000 0000 0000  ................
00000040: 8001 6265 6566 35                        ..beef5)",
      // xxd -g1 -u
      R"(00000000: 63 61 66 65 20 31 32 33 34 20 7C 23 61 62 7C 7F  cafe 1234 |#ab|.
00000010: 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00  ................
00000020: 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00  ................
00000030: 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00  ................
00000040: 80 01 62 65 65 66 35                             ..beef5)",
      // xxd -e
      R"(00000000: 65666163 33323120 237c2034 7f7c6261  cafe 1234 |#ab|.
00000010: 00000000 00000000 00000000 00000000  ................
00000020: 00000000 00000000 00000000 00000000  ................
00000030: 00000000 00000000 00000000 00000000  ................
00000040: 65620180   356665                    ..beef5)",
      // xxd -a
      R"(00000000: 6361 6665 2031 3233 3420 7c23 6162 7c7f  cafe 1234 |#ab|.
00000010: 0000 0000 0000 0000 0000 0000 0000 0000  ................
*
00000040: 8001 6265 6566 35                        ..beef5)",
      // hexdump -C
      R"(00000000  63 61 66 65 20 31 32 33  34 20 7c 23 61 62 7c 7f  |cafe 1234 |#ab|.|
00000010  00 00 00 00 00 00 00 00  00 00 00 00 00 00 00 00  |................|
*
00000040  80 01 62 65 65 66 35                              |..beef5|
00000047)",
      // hexdump
      R"(0000000 6163 6566 3120 3332 2034 237c 6261 7f7c
0000010 0000 0000 0000 0000 0000 0000 0000 0000
*
0000040 0180 6562 6665 0035
0000047)",
      // od -Ax -tx1z
      R"(000000 63 61 66 65 20 31 32 33 34 20 7c 23 61 62 7c 7f  >cafe 1234 |#ab|.<
000010 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00  >................<
*
000040 80 01 62 65 65 66 35                             >..beef5<
000047)",
      // od -tx1
      R"(0000000 63 61 66 65 20 31 32 33 34 20 7c 23 61 62 7c 7f
0000020 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00
*
0000100 80 01 62 65 65 66 35
0000107)",
      // od -x
      R"(0000000 6163 6566 3120 3332 2034 237c 6261 7f7c
0000020 0000 0000 0000 0000 0000 0000 0000 0000
*
0000100 0180 6562 6665 0035
0000107)",
  };
  for (const std::string& dump : dumps) {
    const Outcome outcome = read_dump(dump);
    EXPECT_THAT(outcome.units, ElementsAre(bytes)) << dump;
    EXPECT_EQ(outcome.bad, "") << dump;
  }
}

TEST(IntakeDump, TextThatLooksLikeHexIsNotReadAsMoreBytes) {
  EXPECT_THAT(read_dump("00000000: 6265 6566  beef").units, ElementsAre("62656566"));
  EXPECT_THAT(read_dump("0000   62 65 65 66   beef").units, ElementsAre("62656566"));
}

TEST(IntakeDump, AnOffsetOfZeroBeginsAnotherPacket) {
  const Outcome outcome = read_dump("$ xxd a\n0000: 0102\n0002: 03\n0000: 0405\n");
  EXPECT_THAT(outcome.units, ElementsAre("010203", "0405"));
  EXPECT_EQ(outcome.bad, "1: expected an offset, not '$'\n");
}

TEST(IntakeDump, MissingBytesAreReported) {
  const Outcome outcome = read_dump("0000: 0102\n0004: 0506\n");
  EXPECT_THAT(outcome.units, ElementsAre("0102", "0506"));
  EXPECT_EQ(outcome.bad, "2: the offset is 0x4, but the bytes before it end at 0x2\n");
  EXPECT_THAT(read_dump("0000: 0102\n*\n").bad, HasSubstr("2: no offset follows"));
  EXPECT_THAT(read_dump("0000: 0102\n*\nffffffff00: 01\n").bad, HasSubstr("16 MiB at most"));
}

TEST(IntakeDump, PacketsAreCutByTheirOwnSizes) {
  const Options options{.content = Content::kPackets, .packet_size = [](std::span<const std::uint8_t> start) {
                          return std::size_t{start[0]};
                        }};
  EXPECT_THAT(read_text("0000: 02aa 03bb\n0004: cc04 dd\n", options).units,
              ElementsAre("02aa", "03bbcc", "04dd"));
}

}  // namespace
}  // namespace flitlab::formats::intake
