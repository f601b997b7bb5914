#include "fabric/load/journeys.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <array>
#include <map>

#include "fabric/load/history.h"
#include "fabric/load/split.h"
#include "fabric/simulation.h"
#include "fabric/system.h"
#include "formats/results.h"
#include "formats/scenarios.h"

namespace flitlab::fabric::load {
namespace {

using Stage = Journey::Stage;

/// Two hosts use the same tags and addresses, through two switches, on the same devices.
constexpr const char* kCascade = R"(
host = { a = {}, b = {} }
switch = { top = {}, sw = { eid = 9 } }
device.mem = { count = 2, logical_devices = 2 }
link.a = { between = ["a", "top"] }
link.trunk = { between = ["top", "sw"] }
link.b = { between = ["b", "sw"] }
link.down = { between = ["sw", "mem"], width = 4 }
region.a = { host = "a", targets = ["mem.0"] }
region.b = { host = "b", targets = ["mem.1"] }
traffic.a = { region = "a", requests = 3000, writes = 1, footprint = "16KiB" }
traffic.b = { region = "b", requests = 3000, writes = 1, footprint = "16KiB" }
)";

struct Followed {
  Followed(const std::string& scenario, const std::vector<std::string>& settings)
      : simulation{testing::parse(scenario, settings).value()},
        tracker{simulation.system(),
                [this](const Journey& journey) { splits[{journey.source, journey.write}].add(journey); }},
        results{simulation.run()} {}

  [[nodiscard]] double mean_ns(Stage stage) const {
    double ns = 0;
    for (const LatencySplit::Row& row : splits.at({0, false}).rows())
      ns += row.stage == stage ? row.mean_ns : 0;
    return ns;
  }

  std::map<std::pair<std::size_t, bool>, LatencySplit> splits;
  Simulation simulation;
  JourneyTracker tracker;
  Results results;
};

void expect_whole(const LatencySplit& split, std::uint64_t count, const Results::Latency& latency) {
  EXPECT_EQ(split.count(), count);
  double mean = 0;
  double slow = 0;
  for (const LatencySplit::Row& row : split.rows()) {
    EXPECT_GE(row.mean_ns, 0);
    mean += row.mean_ns;
    slow += row.slow_ns;
  }
  EXPECT_NEAR(mean, latency.mean, 1e-3);
  EXPECT_GE(slow, 0.998 * latency.p99);
  EXPECT_LE(slow, latency.max + 1e-3);
}

class Journeys : public ::testing::TestWithParam<std::vector<std::string>> {};

TEST_P(Journeys, AccountForEveryRequestAndAllOfItsLatency) {
  const Followed run{kCascade, GetParam()};
  ASSERT_TRUE(run.results.ok) << formats::to_text(run.results);
  for (std::size_t source = 0; source < 2; ++source) {
    const Results::Traffic& traffic = run.results.traffic[source];
    expect_whole(run.splits.at({source, false}), traffic.reads, traffic.read_latency);
    expect_whole(run.splits.at({source, true}), traffic.writes, traffic.write_latency);
  }
}

INSTANTIATE_TEST_SUITE_P(
    Cascade, Journeys,
    ::testing::Values(
        std::vector<std::string>{},
        std::vector<std::string>{"link.down.flit=256b", "link.trunk.flit=256b-lopt", "link.down.ber=1e-5"},
        std::vector<std::string>{"link.trunk.ber=1e-5", "link.down.credits=4"},
        std::vector<std::string>{"switch.sw.deadlines=true", "switch.sw.read_deadline=1ms"},
        std::vector<std::string>{"switch.sw.deadlines=true", "switch.sw.read_deadline=1ms",
                                 "region.b.map=mrd", "region.b.size=4MiB", "region.b.mrd_size=4KiB"}));

TEST(LatencySplit, ALoneRequestTakesWhatTheScenarioSays) {
  const Followed run{testing::kPool, {"traffic.load.requests=200", "traffic.load.outstanding=1"}};
  EXPECT_NEAR(run.mean_ns(Stage::kMedia), 60, 1e-6);
  EXPECT_NEAR(run.mean_ns(Stage::kSwitch), 2 * 12, 1e-6);
  EXPECT_EQ(run.mean_ns(Stage::kSwitchQueue) + run.mean_ns(Stage::kDeviceQueue) + run.mean_ns(Stage::kLine),
            0);
  // Four crossings of 1 ns and a port's 10, with a flit for the request and two for its data.
  EXPECT_NEAR(run.mean_ns(Stage::kWire), 4 * 11 + 6 * 68.0 / 64, 0.1);
  std::vector<std::size_t> devices;
  for (const LatencySplit::Row& row : run.splits.at({0, false}).rows()) {
    if (row.stage == Stage::kWire) devices.push_back(row.ports.size());
  }
  EXPECT_THAT(devices, ::testing::ElementsAre(1, 4, 4, 1));
}

TEST(LatencySplit, TheWaitLiesWhereTheBottleneckIs) {
  const Followed media{testing::kPool, {"traffic.load.requests=4000", "device.mem.bandwidth=1GB/s"}};
  EXPECT_GT(media.mean_ns(Stage::kDeviceQueue), 0.9 * media.results.traffic[0].read_latency.mean);
  const Followed credits{testing::kPool, {"traffic.load.requests=4000", "link.up.credits=2"}};
  EXPECT_GT(credits.mean_ns(Stage::kPortQueue), 0.9 * credits.results.traffic[0].read_latency.mean);
}

TEST(History, ShowsBurstsWhereTheyAreInFewSteps) {
  Simulation simulation{
      testing::parse(testing::kPool, {"traffic.load.requests=3000", "traffic.load.offered=6.4GB/s",
                                      "traffic.load.burst=1000", "traffic.load.burst_period=40us"})
          .value()};
  const History history{simulation.system(), Instant{}, kNever};
  simulation.run();
  const std::vector<History::Step> steps = history.steps();
  EXPECT_LE(steps.size(), 256);
  const auto at_us = [&](int time) {
    return steps.at(static_cast<std::size_t>(std::chrono::microseconds{time} / history.step()));
  };
  for (const int time : {5, 45, 85}) EXPECT_NEAR(at_us(time).read_gb_per_s.at(0), 6.4, 0.2) << time;
  for (const int time : {20, 60})
    EXPECT_EQ(at_us(time).read_gb_per_s.at(0) + at_us(time).busy.at(1), 0) << time;
}

}  // namespace
}  // namespace flitlab::fabric::load
