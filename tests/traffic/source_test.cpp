#include "traffic/source.h"

#include <gmock/gmock.h>

#include <set>
#include <vector>

namespace flitlab::traffic {
namespace {

std::vector<Access> accesses(const Config& config) {
  const std::vector<Range> sets{{.base = Hpa{0x1000}, .size = 256}, {.base = Hpa{0x8000}, .size = 512}};
  std::vector<Access> all;
  for (Source source{config, sets, Random{1}}; !source.exhausted();) all.push_back(source.next());
  return all;
}

TEST(TrafficSource, TheTotalsAreExact) {
  EXPECT_EQ(std::ranges::count(accesses({.requests = 1000, .reads = 2, .writes = 1}), false, &Access::write),
            667);
  EXPECT_EQ(std::ranges::count(accesses({.requests = 1000, .reads = 0, .writes = 1}), false, &Access::write),
            0);
}

TEST(TrafficSource, SequentialWalksEachSetsShareOfTheFootprintAndWraps) {
  std::vector<std::uint64_t> lines;
  for (const Access& access : accesses({.pattern = Pattern::kSequential, .requests = 5, .footprint = 256})) {
    lines.push_back(raw(access.line));
  }
  EXPECT_THAT(lines, ::testing::ElementsAre(0x1000, 0x1040, 0x8000, 0x8040, 0x1000));
}

TEST(TrafficSource, RandomReachesTheWholeRegionAndNothingElse) {
  std::set<std::uint64_t> lines;
  for (const Access& access : accesses({.requests = 500})) lines.insert(raw(access.line));
  EXPECT_THAT(lines, ::testing::ElementsAre(0x1000, 0x1040, 0x1080, 0x10C0, 0x8000, 0x8040, 0x8080, 0x80C0,
                                            0x8100, 0x8140, 0x8180, 0x81C0));
}

}  // namespace
}  // namespace flitlab::traffic
