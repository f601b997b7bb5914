#include <gmock/gmock.h>

#include "cli/program.h"

namespace flitlab::testing {
namespace {

using ::testing::HasSubstr;

Finished run_example(const std::string& example, const std::vector<std::string>& settings, bool json = true) {
  std::vector<std::string> arguments{"run", "examples/switch/" + example + ".toml"};
  if (json) arguments.emplace_back("--json");
  for (const std::string& setting : settings) arguments.insert(arguments.end(), {"--set", setting});
  return run_program(arguments);
}

nlohmann::json at(const Finished& finished, const std::string& pointer) {
  return finished.json().at(nlohmann::json::json_pointer{pointer});
}

TEST(TagSkewExample, TimesOutAt8Point2NsAndNamesTheCause) {
  const Finished late = run_example("tag-skew", {}, false);
  EXPECT_EQ(late.status, 1);
  EXPECT_THAT(late.out + late.err, HasSubstr("1024 coherency timeouts"));
  EXPECT_THAT(late.out + late.err, HasSubstr("the Tag Bus has 8.2 ns of skew"));
}

TEST(TagSkewExample, PassesAt2Point1NsWhereOnlyASecondPushOfALineSnoops) {
  const Finished timely = run_example("tag-skew", {"switch.sw.tag_skew=2.1ns"});
  EXPECT_EQ(timely.status, 0);
  EXPECT_EQ(at(timely, "/traffic/push/writes"), 1024);
  EXPECT_EQ(at(timely, "/switches/sw/hosts/cpu/cache/tagged_writeback/snoops"), 1024 - 256);
  EXPECT_EQ(at(timely, "/devices/acc/cache/snoops"), 1024 - 256);
  EXPECT_EQ(at(timely, "/deviations").size(), 3);
}

TEST(TagSkewExample, APushThatArrivesAfterItsTimeoutBringsNoStaleData) {
  const Finished late = run_example(
      "tag-skew",
      {"switch.sw.tag_skew=2.1ns", "host.cpu.coherency_timeout=50ns",
       R"(traffic.stores={protocol="cache", from="cpu", reads=0, writes=1, requests=20000, outstanding=4, footprint="16KiB"})",
       R"(traffic.loads={protocol="cache", from="acc", requests=20000, outstanding=4, footprint="16KiB"})"});
  EXPECT_EQ(at(late, "/traffic/push/failed"), 1024);
  EXPECT_EQ(at(late, "/traffic/loads/reads"), 20000);
  EXPECT_EQ(at(late, "/traffic/loads/data_errors"), 0);
  EXPECT_EQ(at(late, "/violations").size(), 0);
}

TEST(TagSkewExample, FiveNsIsTheFirstSkewThatFails) {
  EXPECT_EQ(run_example("tag-skew", {"switch.sw.tag_skew=4.999ns"}).status, 0);
  EXPECT_EQ(run_example("tag-skew", {"switch.sw.tag_skew=5ns"}).status, 1);
}

TEST(TagSkewExample, AWrongAddressOrAGapIsOneTagMismatchThatTheSwitchLogs) {
  for (const auto& [key, cause] : {std::pair{"traffic.push.wrong_tag_at=100", "a wrong address"},
                                   std::pair{"traffic.push.sequence_gap_at=100", "a gap in the sequence"}}) {
    const Finished spoilt = run_example("tag-skew", {"switch.sw.tag_skew=2.1ns", key});
    EXPECT_EQ(spoilt.status, 1);
    EXPECT_EQ(at(spoilt, "/traffic/push/failed"), 1);
    EXPECT_THAT(spoilt.out, HasSubstr("sw: for cpu, 1 Tag Mismatch"));
    EXPECT_THAT(spoilt.out, HasSubstr(cause));
  }
}

TEST(SharingExample, ASwitchThatSnoopsSparesTheHostAndMoesiSparesItMore) {
  const Finished follows = run_example("sharing", {});
  const Finished mesi = run_example("sharing", {"switch.sw.coherency=switch"});
  const Finished moesi =
      run_example("sharing", {"switch.sw.coherency=switch", "switch.sw.filter_protocol=moesi"});
  for (const Finished* finished : {&follows, &mesi, &moesi}) {
    EXPECT_EQ(finished->status, 0);
    EXPECT_GT(at(*finished, "/switches/sw/hosts/cpu/cache/snoop_filter/hit_rate"), 0.5);
  }
  EXPECT_LT(at(mesi, "/hosts/cpu/home/requests"), at(follows, "/hosts/cpu/home/requests"));
  EXPECT_LT(at(moesi, "/hosts/cpu/home/requests"), at(mesi, "/hosts/cpu/home/requests"));
}

TEST(CacheKeys, WhatCannotWorkIsRefusedWithItsCause) {
  struct Case {
    std::string example;
    std::vector<std::string> settings;
    std::string cause;
  };
  const std::vector<Case> cases{
      {"tag-skew", {"device.acc.tagged_writeback=false"}, "'acc' lacks it"},
      {"tag-skew", {"host.cpu.tagged_writeback=false"}, "'cpu' lacks it"},
      {"tag-skew", {"traffic.push.reads=1"}, "a push is a write"},
      {"sharing", {"switch.sw.filter_protocol=moesi"}, "holds no line to own"},
      {"sharing", {"device.acc.cache_size=100"}, "no whole number of sets"},
      {"sharing", {"device.acc.bias=host"}, "type = 2"},
      {"sharing", {"traffic.acc0.to=acc1"}, "name its `region`"},
      {"sharing", {"traffic.acc0.footprint=2GiB"}, "the host's 1GiB"},
      {"sharing",
       {"device.acc.type=2", "region.r.host=cpu", R"(region.r.targets=["acc0"])", "traffic.acc0.region=r",
        "traffic.plain.region=r"},
       "would not be coherent"},
  };
  for (const auto& [example, settings, cause] : cases) {
    const Finished refused = run_example(example, settings, false);
    EXPECT_EQ(refused.status, 2) << cause;
    EXPECT_THAT(refused.err, HasSubstr(cause));
  }
}

}  // namespace
}  // namespace flitlab::testing
