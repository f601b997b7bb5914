#include "host/region_plan.h"

#include <gmock/gmock.h>

namespace flitlab::host {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

constexpr std::uint64_t kGiB = std::uint64_t{1} << 30U;

RegionRequest request_for(const std::vector<Path>& paths, unsigned ways, unsigned granularity = 256) {
  RegionRequest request{.name = "pool", .ways = ways, .granularity = granularity};
  for (const Path& path : paths) {
    request.targets.push_back({path, kGiB, fmt::format("mem{}", request.targets.size())});
  }
  return request;
}

std::vector<Path> behind_one_switch(unsigned count) {
  std::vector<Path> paths;
  for (unsigned port = 1; port <= count; ++port) paths.push_back({0, port});
  return paths;
}

std::string refusal(const RegionRequest& request) {
  const auto plans = plan_regions({&request, 1});
  if (plans) return "none";
  EXPECT_EQ(plans.error().where, "pool");
  return plans.error().cause;
}

TEST(RegionPlan, SetsFollowOneAnother) {
  const RegionPlan plan = RegionPlanner{}.add(request_for(behind_one_switch(4), 2)).value();
  ASSERT_EQ(plan.sets.size(), 2U);
  EXPECT_EQ(plan.sets[0].size, 2 * kGiB);
  EXPECT_EQ(raw(plan.sets[1].base), raw(plan.sets[0].base) + 2 * kGiB);
  EXPECT_THAT(plan.sets[1].decoders.back().ports, ElementsAre(3, 4));
}

TEST(RegionPlan, EachLevelTakesTheNextAddressBitsAndDevicesAreToldTheWhole) {
  const auto set =
      RegionPlanner{}.add(request_for({{0, 1}, {0, 2}, {1, 1}, {1, 2}}, 4, 1024)).value().sets.at(0);
  EXPECT_EQ(set.window, regs::Interleave::of(2, 1024));
  for (const RegionPlan::Decoder& decoder : set.decoders) {
    EXPECT_EQ(decoder.interleave,
              decoder.ports.empty() ? regs::Interleave::of(4, 1024) : regs::Interleave::of(2, 2048));
  }
}

TEST(RegionPlan, SmallestDeviceBoundsASetAndALaterRegionGetsWhatIsLeft) {
  RegionRequest both = request_for(behind_one_switch(2), 2);
  both.targets[1].capacity = 4 * kGiB;
  RegionPlanner planner;
  EXPECT_EQ(planner.add(both).value().sets.at(0).size, 2 * kGiB);
  EXPECT_THAT(planner.add(both).error().cause, HasSubstr("mem0 has no capacity left"));
  EXPECT_EQ(planner.add({.targets = {both.targets[1]}}).value().sets.at(0).size, 3 * kGiB);
}

TEST(RegionPlan, RefusedRegionTakesNothing) {
  RegionPlanner planner;
  EXPECT_THAT(planner.add(request_for(behind_one_switch(33), 1)).error().cause, HasSubstr("has only 32"));
  EXPECT_TRUE(planner.add(request_for(behind_one_switch(32), 1)));
}

TEST(RegionPlan, WhatCannotBeInterleavedIsRefusedWithTheCause) {
  EXPECT_THAT(refusal(request_for({}, 1)), HasSubstr("no targets"));
  EXPECT_THAT(refusal(request_for(behind_one_switch(1), 0)), HasSubstr("0 ways"));
  EXPECT_THAT(refusal(request_for(behind_one_switch(5), 5)), HasSubstr("5 ways"));
  EXPECT_THAT(refusal(request_for(behind_one_switch(2), 2, 128)), HasSubstr("granularity of 128"));
  EXPECT_THAT(refusal(request_for(behind_one_switch(3), 2)), HasSubstr("not a multiple of 2"));
  EXPECT_THAT(refusal(request_for(behind_one_switch(3), 3)), HasSubstr("a switch can do only 1, 2, 4 or 8"));
  EXPECT_THAT(refusal(request_for(behind_one_switch(16), 16)), HasSubstr("16 ways"));
  EXPECT_THAT(refusal(request_for({{0, 1}, {0, 1}}, 2)), HasSubstr("mem1 is among its targets twice"));
  EXPECT_THAT(refusal(request_for({{0, 1}, {0, 2}, {0, 3}, {1}}, 4)), HasSubstr("spread evenly"));
  EXPECT_THAT(refusal(request_for({{0, 1}, {0, 2}, {1, 1}, {1, 2}}, 4, 16384)), HasSubstr("32768"));
  EXPECT_EQ(refusal(request_for({{0, 1}, {1, 1}}, 2, 16384)), "none");
}

TEST(RegionPlan, CapacityMustFitADecoderAndTheAddressSpace) {
  RegionRequest request = request_for(behind_one_switch(2), 2);
  for (Target& target : request.targets) target.capacity = std::uint64_t{1} << 63U;
  EXPECT_THAT(refusal(request), HasSubstr("52 address bits"));
  request.targets[0].capacity = 4096;
  EXPECT_THAT(refusal(request), HasSubstr("less than the 256 MiB"));
}

}  // namespace
}  // namespace flitlab::host
