#include <gtest/gtest.h>

#include <algorithm>
#include <utility>

#include "fabric/builder.h"
#include "fabric/simulation.h"

namespace flitlab::fabric {
namespace {

/// One x16 link at 32 GT/s, and nothing else in the way.
Results::Traffic saturate(std::uint32_t reads, std::uint32_t writes, bool bypass = true) {
  Description system =
      testing::direct({.requests = 100'000, .reads = reads, .writes = writes, .outstanding = 1024});
  system.devices[0].config.bandwidth.reset();
  system.links[0].usp.offer.sync_header_bypass = bypass;
  const Results results = Simulation{std::move(system)}.run();
  EXPECT_TRUE(results.ok);
  return results.traffic.at(0);
}

TEST(Bandwidth, ReadsReachThePublishedFigure) {
  EXPECT_NEAR(saturate(1, 0).read_gb_per_s, 53.39, 0.5339);
  EXPECT_NEAR(saturate(1, 0, /*bypass=*/false).read_gb_per_s, 52.58, 0.5258);
}

TEST(Bandwidth, ReadsAndWritesTogetherReachThePublishedFigure) {
  for (const auto& [bypass, figure] : {std::pair{true, 40.04}, std::pair{false, 39.43}}) {
    const Results::Traffic traffic = saturate(1, 1, bypass);
    EXPECT_NEAR(traffic.read_gb_per_s, figure, figure / 100);
    EXPECT_NEAR(traffic.write_gb_per_s, figure, figure / 100);
  }
}

/// The most GB/s of reads and writes together that the slots allow (docs/performance.md).
double slot_counting(double reads, double writes) {
  constexpr double kSlotGbPerS = 64.0 * 340 / 341 * 64 / 68;
  const double down = std::max(reads + 5 * writes, 2 * reads);
  const double up = 4 * reads + std::max(reads / 2 + writes / 4, reads / 3 + writes / 2);
  return kSlotGbPerS * 4 * (reads + writes) / std::max(down, up);
}

class Mix : public ::testing::TestWithParam<std::pair<std::uint32_t, std::uint32_t>> {};
INSTANTIATE_TEST_SUITE_P(Bandwidth, Mix,
                         ::testing::Values(std::pair{0, 1}, std::pair{1, 3}, std::pair{1, 2}, std::pair{5, 4},
                                           std::pair{4, 3}, std::pair{19, 14}, std::pair{7, 5},
                                           std::pair{3, 2}, std::pair{2, 1}, std::pair{3, 1}, std::pair{5, 1},
                                           std::pair{10, 1}));

TEST_P(Mix, ComesCloseToSlotCountingAndNeverPassesIt) {
  const auto [reads, writes] = GetParam();
  const Results::Traffic traffic = saturate(reads, writes);
  const double share = (traffic.read_gb_per_s + traffic.write_gb_per_s) / slot_counting(reads, writes);
  EXPECT_LE(share, 1.0);
  EXPECT_GE(share, 0.985);
}

TEST(Bandwidth, DefaultBuffersKeepALongLinkToSlowMediaFull) {
  Description system = testing::direct({.requests = 200'000, .outstanding = 4096});
  system.devices[0].config = {.latency = std::chrono::nanoseconds{1500}, .bandwidth = std::nullopt};
  system.links[0].channel.retimers = {{.latency = std::chrono::nanoseconds{64}}};
  EXPECT_NEAR(Simulation{std::move(system)}.run().traffic.at(0).read_gb_per_s, 53.39, 0.5339);
}

struct Counted {
  phy::FlitFormat flit;
  std::uint32_t reads;
  std::uint32_t writes;
  double lines_a_flit;  ///< From docs/performance.md.
};

class Format256 : public ::testing::TestWithParam<Counted> {};
using enum phy::FlitFormat;
INSTANTIATE_TEST_SUITE_P(Bandwidth, Format256,
                         ::testing::Values(Counted{k256, 1, 0, 44.0 / 13}, Counted{k256, 0, 1, 3},
                                           Counted{k256, 1, 1, 5}, Counted{k256, 2, 1, 44.0 / 9},
                                           Counted{k256LatencyOptimized, 1, 0, 3.25},
                                           Counted{k256LatencyOptimized, 0, 1, 3},
                                           Counted{k256LatencyOptimized, 1, 1, 5},
                                           Counted{k256LatencyOptimized, 2, 1, 43.0 / 9}));

TEST_P(Format256, IsWithinOnePercentOfSlotCounting) {
  const auto [flit, reads, writes, lines_a_flit] = GetParam();
  Description system =
      testing::direct({.requests = 100'000, .reads = reads, .writes = writes, .outstanding = 1024});
  system.devices[0].config.bandwidth.reset();
  testing::offer(system.links[0], flit, phy::Rate::k64);
  const Results::Traffic traffic = Simulation{std::move(system)}.run().traffic.at(0);
  const double counted = lines_a_flit * 64 * 0.5 * 748 * 16 / (748 * 16 + 40);
  EXPECT_LE(traffic.read_gb_per_s + traffic.write_gb_per_s, counted);
  EXPECT_GE(traffic.read_gb_per_s + traffic.write_gb_per_s, 0.99 * counted);
}

TEST(Bandwidth, TheMediaCanBeTheLimit) {
  Description system = testing::direct({.requests = 20'000, .reads = 1, .writes = 1});
  system.devices[0].config.bandwidth = 10e9;
  const Results::Traffic traffic = Simulation{std::move(system)}.run().traffic.at(0);
  EXPECT_NEAR(traffic.read_gb_per_s + traffic.write_gb_per_s, 10, 0.05);
}

TEST(Bandwidth, AnOfferedLoadIsCarriedAndNoMore) {
  const Results results = Simulation{testing::switched({.requests = 10'000, .offered = 5e9})}.run();
  EXPECT_NEAR(results.traffic.at(0).read_gb_per_s, 5, 0.02);
}

}  // namespace
}  // namespace flitlab::fabric
