#include "host/guest/address_map.h"

#include <gmock/gmock.h>

#include <array>

namespace flitlab::host {
namespace {

using ::testing::ElementsAre;

constexpr std::uint64_t kUnit = regs::kHdmUnit;
constexpr Range kOneGib{0x4000'0000, 4 * kUnit};

/// Device n has the serial number n + 1.
RegionRequest region_over(const std::vector<Path>& paths, unsigned ways, std::uint64_t capacity = kUnit) {
  RegionRequest region{.name = "pool", .ways = ways};
  for (const Path& path : paths)
    region.targets.push_back({.path = path, .capacity = capacity, .serial = region.targets.size() + 1});
  return region;
}

TEST(GuestAddressMap, EachSetHasAWindowAndTheBridgeHasTheRest) {
  const std::array regions{region_over({{0, 1}, {0, 2}}, 1)};
  const AddressMap map = AddressMap::plan(std::array{0U}, regions, kOneGib).value();
  ASSERT_EQ(map.windows.size(), 3U);
  EXPECT_EQ(map.windows[0].range.base, Hpa{0x4000'0000});
  EXPECT_THAT(map.windows[0].serials, ElementsAre(1));
  EXPECT_EQ(map.windows[1].range.base, Hpa{0x5000'0000});
  EXPECT_THAT(map.windows[1].serials, ElementsAre(2));
  EXPECT_EQ(map.windows[2].range.base, Hpa{0x6000'0000});
  EXPECT_EQ(map.windows[2].range.size, 2 * kUnit);
  EXPECT_EQ(map.windows[2].region, "");
}

TEST(GuestAddressMap, PositionsAlternateBetweenTheBridgesFirst) {
  const std::array regions{region_over({{3, 1}, {3, 2}, {7, 1}, {7, 2}}, 4)};
  const AddressMap map = AddressMap::plan(std::array{3U, 7U}, regions, kOneGib).value();
  ASSERT_EQ(map.windows.size(), 1U);
  EXPECT_THAT(map.windows[0].targets, ElementsAre(0, 1));
  EXPECT_THAT(map.windows[0].serials, ElementsAre(1, 3, 2, 4));
  EXPECT_EQ(map.bridges[1].ecam.base, 0x8800'0000);
  EXPECT_EQ(map.bridges[0].bars.last() + 1, map.bridges[1].bars.base);
  EXPECT_EQ(map.bridges[1].bars.last(), AddressMap::kRegisters.last());
}

TEST(GuestAddressMap, AWindowOfThreeWaysStartsARound) {
  const std::array regions{region_over({{0}, {1}, {2}}, 3)};
  const AddressMap map = AddressMap::plan(std::array{0U, 1U, 2U}, regions, {4 * kUnit, 8 * kUnit}).value();
  EXPECT_EQ(map.windows.front().range.base, Hpa{6 * kUnit});
}

TEST(GuestAddressMap, ARegionMayFillTheWindowButNoMore) {
  const auto plan = [](std::uint64_t capacity) {
    return AddressMap::plan(std::array{0U}, std::array{region_over({{0}}, 1, capacity)}, kOneGib);
  };
  EXPECT_TRUE(plan(4 * kUnit));
  const Error error = plan(5 * kUnit).error();
  EXPECT_EQ(error.where, "pool");
  EXPECT_THAT(error.cause, ::testing::HasSubstr("needs 1280 MiB, and only 1024 MiB are left"));
}

TEST(GuestAddressMap, AHostNeedsARootPortAndMayHaveSixteen) {
  EXPECT_FALSE(AddressMap::plan({}, {}, kOneGib));
  EXPECT_TRUE(AddressMap::plan(std::vector<unsigned>(16), {}, kOneGib));
  EXPECT_FALSE(AddressMap::plan(std::vector<unsigned>(17), {}, kOneGib));
}

}  // namespace
}  // namespace flitlab::host
