// A limit is true if easing what it names makes the run faster, and easing other things does not.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <nlohmann/json.hpp>

#include "fabric/simulation.h"
#include "formats/results.h"
#include "formats/scenarios.h"

namespace flitlab::fabric {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using Settings = std::vector<std::string>;

Results run_with(const std::string& scenario, Settings settings, const Settings& more = {}) {
  settings.insert(settings.begin(), {"traffic.load.requests=6000", "traffic.load.footprint=4MiB"});
  settings.insert(settings.end(), more.begin(), more.end());
  const Expected<Description> description = testing::parse(scenario, settings);
  EXPECT_EQ(testing::refusal(description), "accepted");
  return description ? Simulation{*description}.run() : Results{};
}

double bandwidth(const Results& results) {
  return results.traffic.at(0).read_gb_per_s + results.traffic.at(0).write_gb_per_s;
}

struct Bottleneck {
  std::string name;
  Settings settings;
  std::string kind;
  std::string message;
  Settings cure;
  Settings placebo;
};

std::vector<Bottleneck> bottlenecks() {
  const Settings media{"device.mem.bandwidth=unlimited"};
  const Settings more{"traffic.load.outstanding=512"};
  const Settings translated{"region.pool.map=mrd", "region.pool.size=4MiB", "region.pool.mrd_size=4KiB",
                            "switch.sw.tlb_sets=4", "switch.sw.tlb_walk=200ns"};
  return {
      {"Reads", {"link.up.width=8"}, "link", "link up, device to host, is 9", {"link.up.width=16"}, media},
      {"Writes",
       {"link.up.width=8", "traffic.load.reads=0", "traffic.load.writes=1"},
       "link",
       "link up, host to device, is 9",
       {"link.up.width=16"},
       more},
      {"Flits256",
       {"link.up.width=8", "link.up.flit=256b"},
       "link",
       "link up, device to host",
       {"link.up.width=16"},
       more},
      {"DownstreamLinks",
       {"link.down.width=2"},
       "link",
       "3 more links are saturated",
       {"link.down.width=4"},
       {"link.up.credits=1023"}},
      {"LinkBehindBackpressure",
       {"link.down.width=1", "traffic.load.reads=0", "traffic.load.writes=1", "traffic.load.outstanding=2048",
        "region.pool.ways=1", "region.pool.targets=['mem0']"},
       "link",
       "link down0, host to device",
       {"link.down.width=2"},
       {"link.up.credits=1023"}},
      {"Credits", {"link.up.credits=8"}, "credits", "link up, ", {"link.up.credits=64"}, more},
      {"DownstreamCredits",
       {"link.down.credits=2"},
       "credits",
       "link down",
       {"link.down.credits=16"},
       {"link.up.credits=1023"}},
      {"RetryBuffer",
       {"link.up.retry_buffer=23"},
       "retry_buffer",
       "link up, ",
       {"link.up.retry_buffer=128"},
       more},
      {"RetryBuffer256",
       {"link.up.flit=256b", "link.up.retry_flits=2"},
       "retry_buffer",
       "link up, ",
       {"link.up.retry_flits=64"},
       more},
      {"Media", {"device.mem.bandwidth=2GB/s"}, "media", "the media of mem", media, more},
      {"MediaBehindBackpressure",
       {"device.mem.bandwidth=2GB/s", "traffic.load.outstanding=4096", "region.pool.ways=1",
        "region.pool.targets=['mem0']"},
       "media",
       "the media of mem0 are 9",
       media,
       {"link.up.credits=1023", "device.mem.queue=4096"}},
      {"DeviceQueue",
       {"device.mem.queue=2"},
       "device_queue",
       "has a full request queue",
       {"device.mem.queue=64"},
       media},
      {"Translation", translated, "translation", "the TLB of sw", {"region.pool.mrd_size=1MiB"}, media},
      {"SameLine",
       {"traffic.load.footprint=1KiB", "traffic.load.writes=1"},
       "same_line",
       "lines that are still in use",
       {"traffic.load.footprint=1MiB"},
       media},
      {"Outstanding", {"traffic.load.outstanding=16"}, "outstanding", "16 requests outstanding", more, media},
      // A message fills little of such a flit, so the link is hardly ever idle and still has room.
      {"OutstandingOnABusy256bLink",
       {"traffic.load.outstanding=80", "link.up.flit=256b"},
       "outstanding",
       "80 requests outstanding",
       more,
       media},
      {"Offered",
       {"traffic.load.offered=5GB/s"},
       "offered",
       "gets the 5 GB/s",
       {"traffic.load.offered=9GB/s"},
       more},
      {"MoreOfferedThanFits",
       {"traffic.load.offered=20GB/s", "link.up.width=4"},
       "link",
       "link up, device to host",
       {"link.up.width=8"},
       {"traffic.load.offered=40GB/s"}},
      {"Bursts",
       {"traffic.load.burst=1000", "traffic.load.burst_period=10us"},
       "offered",
       "in bursts of 1000",
       {"traffic.load.burst_period=5us"},
       more},
      {"Sleep",
       {"traffic.load.requests=300", "traffic.load.outstanding=1", "device.mem.latency=2us",
        "link.up.l1_policy=idle", "link.up.l1_idle=200ns"},
       "inactive_link",
       "link up, ",
       {"link.up.l1_idle=1ms"},
       media},
      {"FewRequests",
       {"traffic.load.requests=10"},
       "requests",
       "too few",
       {"traffic.load.requests=100"},
       more},
  };
}

class Limits : public ::testing::TestWithParam<Bottleneck> {};

TEST_P(Limits, NameWhatHoldsTheRunBack) {
  const Bottleneck& bottleneck = GetParam();
  const Results results = run_with(testing::kPool, bottleneck.settings);
  ASSERT_EQ(results.limits.size(), 1);
  EXPECT_EQ(Results::Limit::kKindNames[raw(results.limits[0].kind)], bottleneck.kind);
  EXPECT_THAT(results.limits[0].message, HasSubstr(bottleneck.message));
  EXPECT_GT(bandwidth(run_with(testing::kPool, bottleneck.settings, bottleneck.cure)),
            1.3 * bandwidth(results));
  EXPECT_LT(bandwidth(run_with(testing::kPool, bottleneck.settings, bottleneck.placebo)),
            1.08 * bandwidth(results));
}

INSTANTIATE_TEST_SUITE_P(Pool, Limits, ::testing::ValuesIn(bottlenecks()),
                         [](const auto& test) { return test.param.name; });

TEST(LimitsOfSources, AStalledSourceDoesNotGetWhatItOffers) {
  constexpr const char* kNoisy = R"(
host.cpu = {}
device.mem = {}
link.slot = { between = ["cpu", "mem"], ber = 1e-5 }
region.far = { host = "cpu", targets = ["mem"] }
traffic.load = { region = "far", reads = 2, writes = 1, offered = "20GB/s" }
)";
  const Settings brief{"traffic.load.requests=600", "traffic.load.footprint=1MiB"};
  const Results stalled = run_with(kNoisy, brief);
  ASSERT_LT(bandwidth(stalled), 10);
  EXPECT_NE(stalled.limits.at(0).kind, Results::Limit::Kind::kOffered);
  EXPECT_THAT(stalled.limits.at(0).message, HasSubstr("link slot"));
  const Results clean = run_with(kNoisy, brief, {"link.slot.ber=0"});
  EXPECT_EQ(clean.limits.at(0).message, "traffic load gets the 20 GB/s that it offers");
}

constexpr const char* kShared = R"(
host = { a = {}, b = {} }
switch.sw = {}
device.mem = { logical_devices = 2 }
link.a = { between = ["a", "sw"] }
link.b = { between = ["b", "sw"] }
link.down = { between = ["sw", "mem"] }
region.a = { host = "a", targets = ["mem.0"] }
region.b = { host = "b", targets = ["mem.1"] }
traffic.load = { region = "a" }
traffic.other = { region = "b", requests = 6000, outstanding = 4 }
)";

TEST(LimitsOfSources, EachIsJudgedOverItsOwnTimeAndTheLastToEndComesFirst) {
  const Results results = run_with(kShared, {});
  ASSERT_EQ(results.limits.size(), 2);
  EXPECT_EQ(results.limits[0].kind, Results::Limit::Kind::kOutstanding);
  EXPECT_THAT(results.limits[0].traffic, ElementsAre("other"));
  EXPECT_EQ(results.limits[1].kind, Results::Limit::Kind::kMedia);
  EXPECT_THAT(formats::to_text(results), HasSubstr("\nWhat limits load: the media of mem are 9"));
  EXPECT_THAT(results.limits[1].message, HasSubstr("(in the first 10."));
}

TEST(LimitsOfSources, ThoseThatShareOneAreListedTogether) {
  const Results results = run_with(kShared, {"link.down.width=4", "traffic.other.outstanding=256"});
  const nlohmann::json document = nlohmann::json::parse(formats::to_json(results));
  ASSERT_EQ(document.at("limits").size(), 1);
  const nlohmann::json& limit = document.at("limits").at(0);
  EXPECT_EQ(limit.at("kind"), "link");
  EXPECT_EQ(limit.at("where"), "down");
  EXPECT_EQ(limit.at("direction"), "up");
  EXPECT_EQ(limit.at("traffic").size(), 2);
  EXPECT_GT(document.at("links").at("down").at("busy").at("up"), 0.98);
  EXPECT_THAT(formats::to_text(results),
              HasSubstr("\nWhat limits this run: link down, device to host, is 9"));
}

TEST(LimitsOfSources, AQosLimitIsNamedOnlyForTheLogicalDeviceThatItHoldsBack) {
  const std::string managed = std::string{kShared} + R"(
manager.fm = { host = "a", steps = [{ operation = "set_qos", device = "mem.0", limits = [4, 255], req_cmp_basis = 650 }] }
)";
  const Results results = run_with(managed, {"traffic.load.requests=40000", "traffic.other.requests=40000"});
  ASSERT_EQ(results.limits.size(), 2);
  for (const Results::Limit& limit : results.limits) {
    EXPECT_EQ(limit.kind, limit.traffic.at(0) == "load" ? Results::Limit::Kind::kQos
                                                        : Results::Limit::Kind::kOutstanding);
  }
}

TEST(LinkLoad, IsTheTimeOfTheFlitsSent) {
  // One request a flit, of 68 bytes at 64 bytes a nanosecond. The flits that return credits come on top.
  const Results results = run_with(testing::kPool, {"traffic.load.offered=16GB/s"});
  EXPECT_GE(results.links.at(0).busy[raw(Direction::kDown)], 0.25 * 68 / 64 * 0.99);
  EXPECT_LT(results.links.at(0).busy[raw(Direction::kDown)], 0.25 * 68 / 64 * 1.25);
}

}  // namespace
}  // namespace flitlab::fabric
