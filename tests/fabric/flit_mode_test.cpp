#include <gmock/gmock.h>

#include "fabric/builder.h"
#include "fabric/simulation.h"

namespace flitlab::fabric {
namespace {

using namespace std::chrono_literals;
using enum phy::FlitFormat;
using ::testing::ElementsAre;

const traffic::Config kShortMix{.requests = 20'000, .reads = 2, .writes = 1, .footprint = 1U << 16U};

Results run_with(phy::FlitFormat flit, const traffic::Config& traffic, const fault::Plan& faults = {}) {
  Description system = testing::direct(traffic);
  system.devices[0].config.bandwidth.reset();
  testing::offer(system.links[0], flit, phy::Rate::k64);
  system.links[0].channel.faults = faults;
  return Simulation{std::move(system)}.run();
}

constexpr fault::Trigger kInTraffic{.at = 2us, .after_traffic_starts = true};

TEST(FlitMode, ASwitchJoinsLinksOfEveryFormat) {
  for (const phy::FlitFormat upstream : {k68, k256, k256LatencyOptimized}) {
    Description system = testing::switched(kShortMix);
    testing::offer(system.links[0], upstream);
    testing::offer(system.links[2], k256, phy::Rate::k8);
    testing::offer(system.links[3], k256, phy::Rate::k64);
    testing::offer(system.links[4], k256LatencyOptimized, phy::Rate::k64);
    for (Description::Link& link : system.links) link.channel.ber = 1e-6;
    const Results results = Simulation{std::move(system)}.run();
    EXPECT_TRUE(results.ok) << name(upstream);
    EXPECT_EQ(results.links[0].outcome.value().flit, upstream);
    EXPECT_EQ(results.links[1].outcome.value().flit, k68);
    EXPECT_EQ(results.links[4].outcome.value().flit, k256LatencyOptimized);
  }
}

TEST(FlitMode, TheLatencyOptimizedFormatSavesHalfAFlitAndTheFecEachWay) {
  const auto idle = [](phy::FlitFormat flit) {
    return run_with(flit, {.requests = 2000, .burst = 1, .burst_period = 200ns, .burst_jitter = 50ns})
        .traffic[0]
        .read_latency.mean;
  };
  EXPECT_NEAR(idle(k256) - idle(k256LatencyOptimized), 2 * (1 + 2), 1);
}

TEST(FlitMode, L0pCutsTheBandwidthWithoutARecovery) {
  const Results results =
      run_with(k256, {.requests = 100'000}, {{.kind = fault::Kind::kRequest, .width = 4}});
  EXPECT_TRUE(results.ok);
  EXPECT_EQ(results.links[0].recoveries, 0);
  EXPECT_EQ(results.links[0].power.state, power::WireState::kL0p);
  EXPECT_NEAR(results.traffic[0].read_gb_per_s, 107.6 / 4, 0.3);
}

TEST(FlitMode, LatePoisonFailsOneReadAndNoOther) {
  for (const phy::FlitFormat flit : {k256, k256LatencyOptimized}) {
    const Results results =
        run_with(flit, kShortMix, {{.kind = fault::Kind::kLatePoison, .trigger = kInTraffic}});
    EXPECT_EQ(results.traffic[0].failed, 1);
    EXPECT_EQ(results.traffic[0].data_errors, 0);
    EXPECT_GT(results.links[0].replays, 0) << "the flit under way is spoilt";
    EXPECT_TRUE(results.violations.empty());
  }
}

TEST(FlitMode, ViralIsHeardAndFailsTheRun) {
  for (const phy::FlitFormat flit : {k256, k256LatencyOptimized}) {
    const Results results = run_with(flit, kShortMix, {{.kind = fault::Kind::kViral, .trigger = kInTraffic}});
    EXPECT_THAT(results.problems, ElementsAre("mem0 signalled viral on link down0"));
    EXPECT_EQ(results.traffic[0].failed + results.traffic[0].data_errors, 0);
    EXPECT_TRUE(results.violations.empty());
  }
}

}  // namespace
}  // namespace flitlab::fabric
