#include "formats/quantity.h"

#include <gtest/gtest.h>

#include "formats/text.h"

namespace flitlab::formats {
namespace {

TEST(Quantity, GAndGiBAreBinaryAndGBIsDecimal) {
  for (const char* text :
       {"16GiB", "16 GiB", "16G", "16g", " 16gib ", "16\u00A0GiB", "16_384M", "0.015625TiB"}) {
    EXPECT_EQ(parse_bytes(text), 17'179'869'184.0) << text;
  }
  for (const char* text : {"16GB", "16 gb", "16000MB", "1.6e10B"}) EXPECT_EQ(parse_bytes(text), 16e9) << text;
}

TEST(Quantity, SizeThatCouldMeanTwoThingsIsRefused) {
  for (const char* text :
       {"16Gb", "16Gib", "1,5GiB", "16", "GiB", "", "16 GiB each", "nanG", "infG", "1e999G"}) {
    EXPECT_EQ(parse_bytes(text), std::nullopt) << text;
  }
}

TEST(Quantity, BandwidthIsInBytesAndNeverInBits) {
  for (const char* text : {"25GB/s", "25 gb/s", "25GBps", "25000 MB/s", "25GB/S"}) {
    EXPECT_EQ(parse_bytes_per_second(text), 25e9) << text;
  }
  EXPECT_EQ(parse_bytes_per_second("1GiB/s"), 1'073'741'824.0);
  for (const char* text : {"25Gb/s", "25Gbps", "25gbps", "25GB", "25GT/s", "/s"}) {
    EXPECT_EQ(parse_bytes_per_second(text), std::nullopt) << text;
  }
}

TEST(Quantity, TimeTakesEitherMicroSignAndNeedsAUnit) {
  for (const char* text : {"1.5us", "1.5\u00B5s", "1.5 \u03BCs", "1500 ns", "1500NS", "1500000ps"}) {
    EXPECT_EQ(parse_femtoseconds(text), 1.5e9) << text;
  }
  EXPECT_EQ(parse_femtoseconds("80"), std::nullopt);
}

TEST(Quantity, SizeIsPrintedInTheLargestUnitThatIsExact) {
  EXPECT_EQ(format_bytes(3U << 29U), "1536MiB");
  EXPECT_EQ(format_bytes(1000), "1000B");
  EXPECT_EQ(format_bytes(0), "0B");
}

TEST(Printable, LeavesTextInAnyScriptAlone) {
  EXPECT_EQ(printable("mem 0 µ 内存 \U0001F600"), "mem 0 µ 内存 \U0001F600");
}

TEST(Printable, SpellsOutWhatCouldSteerATerminal) {
  EXPECT_EQ(printable("a\x1b[2J\n\x7f"), R"(a\x1b[2J\x0a\x7f)");
  EXPECT_EQ(printable("\xc2\x9b"), R"(\xc2\x9b)") << "CSI, a C1 control";
  EXPECT_EQ(printable("\xe2\x80\xa8"), R"(\xe2\x80\xa8)") << "a line separator";
  EXPECT_EQ(printable("\x9b \xc0\x9b \xe5\x86"), R"(\x9b \xc0\x9b \xe5\x86)") << "stray, overlong, cut short";
}

}  // namespace
}  // namespace flitlab::formats
