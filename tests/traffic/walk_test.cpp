#include "traffic/walk.h"

#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <set>
#include <vector>

namespace flitlab::traffic {
namespace {

std::vector<std::uint64_t> walked(const Config& config, std::uint64_t places, std::size_t steps,
                                  std::uint64_t seed = 1) {
  std::vector<std::uint64_t> all(steps);
  std::ranges::generate(all, walk_of(config, places, 64, Random{seed}));
  return all;
}

TEST(Walk, AStrideWrapsRoundTheFootprint) {
  EXPECT_THAT(walked({.pattern = Pattern::kStride, .stride = 192}, 8, 5),
              ::testing::ElementsAre(0, 3, 6, 1, 4));
  EXPECT_THAT(walked({.pattern = Pattern::kStride, .stride = 640}, 8, 5),
              ::testing::ElementsAre(0, 2, 4, 6, 0));
}

TEST(Walk, APointerChaseIsOneCycleThroughEveryLine) {
  for (const std::size_t places : {1U, 2U, 3U, 64U, 1000U}) {
    const auto all = walked({.pattern = Pattern::kPointerChase}, places, 2 * places);
    const std::set<std::uint64_t> seen{all.begin(), all.end()};
    EXPECT_EQ(seen.size(), places);
    EXPECT_EQ(*seen.rbegin(), places - 1);
    for (std::size_t i = 0; i < places; ++i) EXPECT_EQ(all[i], all[i + places]);
  }
}

TEST(Walk, APointerChaseHasNoUsualStepAndDependsOnTheSeed) {
  const Config chase{.pattern = Pattern::kPointerChase};
  const auto all = walked(chase, std::uint64_t{1} << 44U, 100);
  std::set<std::uint64_t> steps;
  for (std::size_t i = 1; i < all.size(); ++i) steps.insert(all[i] - all[i - 1]);
  EXPECT_EQ(steps.size(), 99);
  EXPECT_NE(all, walked(chase, std::uint64_t{1} << 44U, 100, 2));
}

TEST(Walk, ZipfGivesEachRankItsShare) {
  constexpr std::size_t kPlaces = 10;
  constexpr std::size_t kDraws = 100'000;
  for (const double exponent : {0.0, 0.5, 0.99, 1.0, 2.0, 10.0}) {
    std::vector<double> counts(kPlaces);
    for (const std::uint64_t place :
         walked({.pattern = Pattern::kZipf, .zipf_exponent = exponent}, kPlaces, kDraws))
      ++counts.at(place);
    std::ranges::sort(counts, std::greater{});
    const auto weight = [&](std::size_t rank) { return std::pow(static_cast<double>(rank + 1), -exponent); };
    double total = 0;
    for (std::size_t rank = 0; rank < kPlaces; ++rank) total += weight(rank);
    for (std::size_t rank = 0; rank < kPlaces; ++rank) {
      const double expected = kDraws * weight(rank) / total;
      EXPECT_NEAR(counts[rank], expected, 4 * std::sqrt(expected) + 1) << exponent << ", rank " << rank;
    }
  }
}

}  // namespace
}  // namespace flitlab::traffic
