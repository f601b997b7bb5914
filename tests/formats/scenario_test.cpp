#include <gmock/gmock.h>

#include <fstream>
#include <sstream>

#include "formats/scenarios.h"

namespace flitlab::testing {
namespace {

using fabric::Description;
using std::chrono::nanoseconds;
using ::testing::ElementsAre;
using Target = fabric::Description::Target;

Description accepted(const std::string& text, const std::vector<std::string>& settings = {}) {
  const auto result = parse(text, settings);
  EXPECT_EQ(refusal(result), "accepted");
  return result.value();
}

/// Each as "name part:port part:port", parts by index.
std::vector<std::string> wiring(const Description& description) {
  const auto end = [](const Description::End& port) {
    const char kind = std::string_view{"hsd"}.at(static_cast<std::size_t>(port.kind));
    return fmt::format("{}{}:{}", kind, port.part, port.port);
  };
  std::vector<std::string> lines;
  lines.reserve(description.links.size());
  for (const auto& link : description.links) {
    lines.push_back(fmt::format("{} {} {}", link.name, end(link.dsp), end(link.usp)));
  }
  return lines;
}

TEST(Scenario, OneLinkOfACountedDeviceCanDiffer) {
  const auto links = parse(kPool, {"link.down2.width=4", "link.down.rate=16"}).value().links;
  EXPECT_EQ(links.at(2).usp.offer.width, 16);
  EXPECT_EQ(links.at(3).usp.offer.width, 4);
  EXPECT_EQ(links.at(3).dsp.offer.rate, phy::Rate::k16);
  EXPECT_EQ(links.at(3).dsp.port, 3);
}

TEST(Scenario, ADecimalCapacityIsRoundedDownToWhatDecodersCanMap) {
  EXPECT_EQ(parse(kPool, {"device.mem.capacity=16GB"}).value().devices.at(0).config.capacity,
            std::uint64_t{59} << 28U);
}

TEST(Scenario, PoolingExampleMeansWhatItSays) {
  const Description pool = formats::load_scenario(FLITLAB_SOURCE_DIR "/examples/pooling.toml").value();
  EXPECT_THAT(wiring(pool), ElementsAre("up h0:0 s0:0", "down0 s0:1 d0:0", "down1 s0:2 d1:0",
                                        "down2 s0:3 d2:0", "down3 s0:4 d3:0"));
  EXPECT_EQ(pool.devices.at(3).name, "mem3");
  EXPECT_EQ(pool.devices.at(3).config.capacity, 17'179'869'184U);
  EXPECT_EQ(pool.links.at(4).usp.offer.width, 8);
  EXPECT_THAT(pool.regions.at(0).targets, ElementsAre(Target{0}, Target{1}, Target{2}, Target{3}));
  const traffic::Config& load = pool.traffic.at(0).config;
  EXPECT_EQ(load.requests, 1'000'000);
  EXPECT_EQ(load.reads, 2);
  EXPECT_EQ(load.writes, 1);
  EXPECT_EQ(load.footprint, 4'194'304);
  EXPECT_EQ(load.offered, std::nullopt);
}

TEST(Scenario, LinkDefaultsToSixteenLanesOf68ByteFlitsAt32WithBypass) {
  const Description::Link link = accepted(kPool).links.at(0);
  EXPECT_EQ(link.dsp.offer.rate, phy::Rate::k32);
  EXPECT_EQ(link.dsp.offer.width, 16);
  EXPECT_EQ(link.dsp.offer.flit, phy::FlitFormat::k68);
  EXPECT_TRUE(link.dsp.offer.sync_header_bypass);
  EXPECT_EQ(link.channel.ber, 0);
}

TEST(Scenario, KeyOfAnEndOverridesTheLinksWhicheverComesFirst) {
  const Description::Link link = accepted(R"(
    [link.l.usp]
    width = "x4"
    vh = false
    [link.l]
    between = ["h", "d"]
    width = 8
    rate = "2.5 GT/s"
    flit = "256B-LOpt"
    dsp.credits = 7
    [host.h]
    [device.d])")
                                     .links.at(0);
  EXPECT_EQ(link.dsp.offer.width, 8);
  EXPECT_EQ(link.usp.offer.width, 4);
  EXPECT_TRUE(link.dsp.offer.vh);
  EXPECT_FALSE(link.usp.offer.vh);
  EXPECT_EQ(link.usp.offer.rate, phy::Rate::k2_5);
  EXPECT_EQ(link.usp.offer.flit, phy::FlitFormat::k256LatencyOptimized);
  EXPECT_EQ(link.dsp.config.credits, 7);
  EXPECT_EQ(link.usp.config.credits, link::Config{}.credits);
}

TEST(Scenario, ChannelTakesRetimersInOrderAndLanesByNumber) {
  const phy::ChannelConfig channel =
      accepted(kPool, {"link.up.retimers=[{ cxl_aware = false }, {}]", "link.up.retimers.1.rate=16",
                       "link.up.dead_lanes=[0, 15]", "link.up.channel_max_rate=8"})
          .links.at(0)
          .channel;
  ASSERT_EQ(channel.retimers.size(), 2);
  EXPECT_FALSE(channel.retimers[0].cxl_aware);
  EXPECT_TRUE(channel.retimers[1].cxl_aware);
  EXPECT_EQ(channel.retimers[1].rate, phy::Rate::k16);
  EXPECT_EQ(channel.dead_lanes, 0x8001);
  EXPECT_EQ(channel.max_rate, phy::Rate::k8);
}

TEST(Scenario, PartsKeepTheOrderOfTheFileAndPortsWithoutANumberTakeTheLowestFree) {
  const Description description = accepted(R"(
    host.h = {}
    switch.s = {}
    device = { z = {}, a = { count = 1 }, m = {} }
    link.y.between = ["s", "z"]
    link.x.between = ["s", "a"]
    link.w.between = ["s:1", "m"]
    link.v.between = ["h", "s"])");
  EXPECT_THAT(wiring(description), ElementsAre("y s0:2 d0:0", "x0 s0:3 d1:0", "w s0:1 d2:0", "v h0:0 s0:0"));
  EXPECT_EQ(description.devices.at(1).name, "a0");
}

TEST(Scenario, WaysDefaultToTheLargestPowerOfTwoUpToEightThatDividesTheTargets) {
  for (const auto& [count, ways] : {std::pair{1, 1}, {3, 1}, {6, 2}, {12, 4}, {16, 8}}) {
    EXPECT_EQ(accepted(kPool, {fmt::format("device.mem.count={}", count)}).regions.at(0).ways, ways) << count;
  }
}

TEST(Scenario, CrlfAndAByteOrderMarkChangeNothing) {
  std::string windows = "\xEF\xBB\xBF";
  for (const char letter : std::string_view{kPool}) windows += letter == '\n' ? "\r\n" : std::string{letter};
  EXPECT_EQ(wiring(accepted(windows)), wiring(accepted(kPool)));
  EXPECT_THAT(refusal(parse(windows + "patern = 1")), ::testing::StartsWith("s.toml:15: "));
}

TEST(Scenario, BracketsAndDotsInCommentsAndTextAreNotNesting) {
  const std::string odd = std::string(20, '[') + "\\\"";
  const std::string text =
      fmt::format("# {0}\n[host.\"h{1}\"] # {0}\n[device.d]\n[link.l]\nbetween = [\"\"\"h{1}\"\"\", 'd']",
                  std::string(40, '.'), odd);
  EXPECT_EQ(accepted(text).hosts.at(0).name, "h" + std::string(20, '[') + '"');
}

TEST(Set, ReadsItsValueAsTomlOrElseAsText) {
  const Description description = accepted(
      kPool, {"seed='7'", "device.mem.latency=1.5us", "device.mem.bandwidth=unlimited", "link.up.ber=1e-6",
              "link.up.sync_header_bypass = false", R"(traffic.load.pattern="sequential")",
              "traffic.load.requests=2e3", "traffic.load.offered=20 GB/s",
              R"(region.pool.targets=["mem3", "mem1"])", "region.pool.granularity=4KiB"});
  EXPECT_EQ(description.seed, 7);
  EXPECT_EQ(description.devices.at(2).config.latency, nanoseconds{1500});
  EXPECT_EQ(description.devices.at(2).config.bandwidth, std::nullopt);
  EXPECT_EQ(description.links.at(0).channel.ber, 1e-6);
  EXPECT_FALSE(description.links.at(0).usp.offer.sync_header_bypass);
  EXPECT_EQ(description.traffic.at(0).config.pattern, traffic::Pattern::kSequential);
  EXPECT_EQ(description.traffic.at(0).config.requests, 2000);
  EXPECT_EQ(description.traffic.at(0).config.offered, 20e9);
  EXPECT_THAT(description.regions.at(0).targets, ElementsAre(Target{3}, Target{1}));
  EXPECT_EQ(description.regions.at(0).granularity, 4096);
}

TEST(Set, LaterOneWinsAndMayMakeATableOrChangeAnItemOfAList) {
  const Description description = accepted(kPool, {"link.up.usp.width=2", "link.up.usp.width=4",
                                                   "traffic.more.region=pool", "link.up.between.1=sw:9"});
  EXPECT_EQ(description.links.at(0).usp.offer.width, 4);
  EXPECT_EQ(description.links.at(0).usp.port, 9);
  EXPECT_EQ(description.traffic.at(1).name, "more");
}

TEST(ScenarioReference, IsUpToDate) {
  std::ostringstream committed;
  committed << std::ifstream{FLITLAB_SOURCE_DIR "/docs/scenario.md"}.rdbuf();
  EXPECT_EQ(committed.str(), formats::scenario_reference()) << "run ./dev docs";
}

}  // namespace
}  // namespace flitlab::testing
