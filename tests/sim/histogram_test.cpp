#include "sim/histogram.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <numeric>

#include "base/random.h"

namespace flitlab::sim {
namespace {

TEST(Histogram, IsZeroWithoutSamples) {
  const Histogram empty;
  EXPECT_EQ(empty.mean(), Duration{});
  EXPECT_EQ(empty.percentile(500), Duration{});
}

TEST(Histogram, PercentilesAreWithinAThousandthOfTheSortedSamples) {
  Random random{1};
  Histogram histogram;
  std::vector<Duration> samples;
  for (int i = 0; i < 10'000; ++i) {
    samples.emplace_back(1'000'000 + random.below(std::uint64_t{1} << (20 + random.below(24))));
    histogram.add(samples.back());
  }
  std::ranges::sort(samples);
  for (unsigned per_mille = 1; per_mille <= 1000; ++per_mille) {
    const double exact = nanoseconds(samples[10 * per_mille - 1]);
    EXPECT_NEAR(nanoseconds(histogram.percentile(per_mille)), exact, exact / 1000) << per_mille;
  }
  EXPECT_EQ(histogram.max(), samples.back());
  EXPECT_EQ(histogram.mean(), std::accumulate(samples.begin(), samples.end(), Duration{}) / 10'000);
}

}  // namespace
}  // namespace flitlab::sim
