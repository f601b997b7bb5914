#include <gmock/gmock.h>

#include <string>
#include <vector>

#include "fabric/load/journeys.h"
#include "fabric/simulation.h"
#include "formats/scenarios.h"
#include "verify/accuracy/meters.h"
#include "verify/accuracy/report.h"

namespace flitlab::accuracy {
namespace {

using namespace std::chrono_literals;
using ::testing::HasSubstr;
using testing::kPool;

fabric::Description memory(const std::string& keys, bool switched = false) {
  return rig(kToMemory + ("traffic.t.requests=20000 traffic.t.outstanding=1024 " + keys), switched);
}

TEST(Profile, GivesWayToAKeyWhereverThatStands) {
  const auto system =
      testing::parse(kPool, {"device.mem.latency=1ns", "device.mem.profile=Measured",
                             "host.cpu.profile=turin", "link.up.retimers=[{profile='slowest'}]"})
          .value();
  EXPECT_EQ(system.devices.at(3).config.latency, 1ns);
  EXPECT_EQ(system.devices.at(3).config.dram.channels, 2);
  EXPECT_EQ(system.hosts.at(0).config.mem_latency, 130ns);
  EXPECT_EQ(system.links.at(0).channel.retimers.at(0).latency, 64ns);
}

TEST(Profile, AndMediaKeysThatMakeNoSenseAreRefused) {
  const auto why = [](const std::vector<std::string>& settings) {
    return testing::refusal(testing::parse(kPool, settings));
  };
  EXPECT_THAT(why({"switch.sw.profile=fpga"}), HasSubstr(R"(expected "estimate" or "measured", not "fpga")"));
  EXPECT_THAT(why({"host.cpu.profile=3"}), HasSubstr("not 3"));
  EXPECT_THAT(why({"device.mem.banks=4"}), HasSubstr("device.mem.banks: this needs `channels`"));
  EXPECT_THAT(why({"device.mem.profile=measured", "device.mem.type=2"}),
              HasSubstr("device.mem.profile: only the media of a Type 3"));
  EXPECT_THAT(why({"device.mem.channels=1", "device.mem.refresh=4us"}),
              HasSubstr("more than half of its interval"));
}

TEST(Profile, ASlowSwitchStillFillsItsLinks) {
  EXPECT_NEAR(steady_gb_per_s(memory("switch.sw.profile=measured device.mem.bandwidth=unlimited", true)),
              53.39, 0.1);
}

TEST(HostLatency, IsAddedToEachRequestAndToItsJourney) {
  EXPECT_NEAR(idle_ns(memory("host.cpu.mem_latency=100ns")) - idle_ns(memory("")), 100, 0.01);

  fabric::Simulation simulation{
      memory("host.cpu.profile=measured device.mem.profile=measured traffic.t.requests=500")};
  double total = 0;
  const fabric::load::JourneyTracker tracker{simulation.system(), [&](const fabric::load::Journey& journey) {
                                               total += nanoseconds(journey.latency());
                                             }};
  const double mean = simulation.run().traffic.at(0).read_latency.mean;
  EXPECT_NEAR(total / 500, mean, 0.001);
}

TEST(StructuredMedia, ReachWhatTheirBusesBanksAndRefreshLeave) {
  const std::string two = "device.mem.channels=2 device.mem.refresh=0ns ";
  EXPECT_NEAR(steady_gb_per_s(memory(two + "device.mem.bank_busy=0ns")), 38.4, 0.1);
  EXPECT_NEAR(steady_gb_per_s(memory(two + "device.mem.banks=1 device.mem.bank_busy=64ns")), 2, 0.01);
  EXPECT_NEAR(steady_gb_per_s(memory(
                  two + "device.mem.bank_busy=0ns device.mem.refresh=250ns device.mem.refresh_interval=1us")),
              28.8, 0.4);
  const std::string mixed = two + "device.mem.bank_busy=0ns traffic.t.writes=1 ";
  EXPECT_NEAR(gb_per_s(memory(mixed + "device.mem.turnaround=0ns")), 38.4, 0.5);
  // In order, about every other access turns the bus round: 64 bytes in 3.33 + 10 / 2 ns on each channel.
  EXPECT_NEAR(gb_per_s(memory(mixed + "device.mem.reorder=0")), 15.36, 1.5);
  EXPECT_GT(gb_per_s(memory(mixed)), 30);
}

TEST(StructuredMedia, AreNamedAsTheLimitThoughTheirBusesRest) {
  const fabric::Results results =
      fabric::Simulation{memory("device.mem.channels=1 device.mem.banks=2")}.run();
  EXPECT_EQ(results.limits.at(0).kind, fabric::Results::Limit::Kind::kMedia);
}

TEST(StructuredMedia, KeepTheDataOfLinesThatAreFoughtOver) {
  const fabric::Results results =
      fabric::Simulation{memory("device.mem.profile=estimate traffic.t.writes=1 traffic.t.footprint=16KiB")}
          .run();
  EXPECT_TRUE(results.ok);
  EXPECT_EQ(results.devices.at(0).writes, 10'000);
}

TEST(Figure, FailsOutsideItsToleranceUnlessTheMissIsKnown) {
  const auto verdict = [](Published theirs, double ours, std::string_view miss = "") {
    return Figure{.theirs = theirs, .ours = ours, .miss = miss}.verdict();
  };
  EXPECT_EQ(verdict(exactly(100), 100.9), Verdict::kOk);
  EXPECT_EQ(verdict(exactly(100), 98.9), Verdict::kFailed);
  EXPECT_EQ(verdict(exactly(100), 98.9, "why"), Verdict::kKnownMiss);
  EXPECT_EQ(verdict(at_most(100), 1), Verdict::kOk);
  EXPECT_EQ(verdict(at_most(100), 102), Verdict::kFailed);
  EXPECT_EQ(verdict({60, 90}, 75), Verdict::kOk);
}

TEST(PublishedFigures, AreMetButForTheMissesThatTheDocsList) {
  const Sections sections = measure_all();
  EXPECT_EQ(count(sections, Verdict::kFailed), 0) << to_text(sections);
  EXPECT_EQ(count(sections, Verdict::kKnownMiss), 3) << to_text(sections);
  EXPECT_GE(count(sections, Verdict::kOk), 90);
  EXPECT_THAT(to_json(sections), HasSubstr(R"("ok": true)"));
}

}  // namespace
}  // namespace flitlab::accuracy
