#include "base/field.h"

#include <gtest/gtest.h>

#include <array>

#include "base/random.h"
#include "base/time.h"
#include "support/hex.h"

namespace flitlab {
namespace {

TEST(Field, CountsFromTheLowBitOfByteZeroAndLeavesItsNeighboursAlone) {
  constexpr Field kField{.name = "Straddling", .lsb = 4, .width = 13};
  std::array<std::uint8_t, 3> wire{0xFF, 0xFF, 0xFF};
  kField.set(wire, 0x0ABC);
  EXPECT_EQ(testing::to_hex(wire), "cfabfe");
  EXPECT_EQ(kField.get(wire), 0x0ABCU);
  EXPECT_EQ(kField.get(0xFEABCFU), 0x0ABCU);
}

TEST(Field, MayFillSixtyFourBitsAcrossNineBytes) {
  constexpr Field kField{.name = "Wide", .lsb = 4, .width = 64};
  std::array<std::uint8_t, 9> wire{};
  kField.set(wire, 0xFEDCBA9876543210U);
  EXPECT_EQ(testing::to_hex(wire), "0021436587a9cbed0f");
  EXPECT_EQ(kField.get(wire), 0xFEDCBA9876543210U);
}

TEST(FieldDeathTest, NeverTruncates) {
  constexpr Field kField{.name = "Narrow", .lsb = 0, .width = 2};
  EXPECT_DEATH((void)kField.of(4), "a value fits its field");
}

TEST(Random, IsSplitMix64) { EXPECT_EQ(Random{0}.next(), 0xE220A8397B1DCDAFU); }

TEST(Random, ForksDifferByName) { EXPECT_NE(Random{1}.fork("up").next(), Random{1}.fork("down").next()); }

TEST(Duration, PrintsInTheUnitThatFits) {
  EXPECT_EQ(to_string(Duration{1'062'500}), "1.0625 ns");
  EXPECT_EQ(to_string(std::chrono::microseconds{24'000}), "24 ms");
}

}  // namespace
}  // namespace flitlab
