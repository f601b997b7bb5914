#include <gmock/gmock.h>

#include "base/random.h"
#include "formats/scenario/limits.h"
#include "formats/scenarios.h"

namespace flitlab::testing {
namespace {

namespace limits = formats::scenario;
using ::testing::HasSubstr;
using ::testing::StartsWith;

auto at(const std::string& where, const std::string& cause) {
  return ::testing::AllOf(StartsWith(where + ": "), HasSubstr(cause));
}

/// The text starts on line 15, in [traffic.load].
std::string with(const std::string& text, const std::vector<std::string>& settings = {}) {
  return refusal(parse(kPool + text, settings));
}

void expect_refused(const std::string& setting, const std::string& cause) {
  EXPECT_THAT(with("", {setting}), at("--set " + setting, cause));
}

std::string repeated(const std::string& text, std::size_t times) {
  std::string all;
  while (times-- > 0) all += text;
  return all;
}

TEST(BadScenario, UnknownKeyGetsTheNearestOrElseTheWholeChoice) {
  EXPECT_EQ(with("outstandng = 4"),
            "s.toml:15: unknown key 'outstandng' in traffic.load; did you mean 'outstanding'?");
  EXPECT_THAT(with("[devices.x]"), at("s.toml:15", "did you mean 'device'?"));
  EXPECT_THAT(with("[link.up.dsp]\nwidht = 4"), at("s.toml:16", "did you mean 'width'?"));
  EXPECT_THAT(with("[link.x]\nbetwen = []"), at("s.toml:16", "did you mean 'between'?"));
  expect_refused("link.up.retimers=[{colour=1}]", "choose from profile, cxl_aware");
}

TEST(BadScenario, MissingKeyIsNamedAtItsTable) {
  EXPECT_THAT(with("[region.r]\nhost = 'cpu'"), at("s.toml:15", "region.r: the key 'targets' is missing"));
}

TEST(BadScenario, SetOnAMisspeltPartNamesThePartsThatThereAre) {
  expect_refused("link.upp.width=8", "did you mean 'up'?");
  expect_refused("link.donw.width=8", "did you mean 'down'?");
}

TEST(BadScenario, ValueOutOfRangeIsToldTheRange) {
  expect_refused("link.up.width=3", "link.up.width: expected 1, 2, 4, 8 or 16, not 3");
  expect_refused("link.up.rate=33", "2.5, 5, 8, 16, 32 or 64");
  expect_refused("link.up.flit=128b", R"("68b", "256b", "256b-lopt" or "pbr")");
  expect_refused("link.up.ber=nan", "from 0 to 0.5");
  expect_refused("link.up.cxl=1", "true or false");
  expect_refused("link.up.latency=-1ns", "a time with its unit");
  expect_refused("device.mem.latency=80", "a time with its unit");
  expect_refused("device.mem.bandwidth=0GB/s", R"(or "unlimited")");
  expect_refused("device.mem.capacity=1e30GiB", "1PiB");
  expect_refused("device.mem.capacity=255MiB", "a size from \"256MiB\"");
  expect_refused("traffic.load.requests=1.5", "a whole number");
  expect_refused("link.up.retimers=[{}, {}, {}]", "up to two");
  expect_refused("link.up.dead_lanes=[16]", "from 0 to 15");
  expect_refused("format=2", "expected 1, not 2");
}

TEST(BadScenario, RangeIncludesItsEndsAndNoMore) {
  EXPECT_EQ(with("", {"link.up.retry_buffer=23", "link.down.retry_buffer=255"}), "accepted");
  expect_refused("link.up.retry_buffer=22", "from 23 to 255");
  expect_refused("link.up.retry_buffer=256", "from 23 to 255");
}

TEST(BadScenario, WhatIsNotModelledSaysSo) {
  expect_refused("device.mem.type=4", "from 1 to 3");
  expect_refused("device.mem.logical_devices=17", "from 1 to 16");
}

TEST(BadScenario, NameMustExistAndBeOfTheRightKind) {
  EXPECT_THAT(with("[link.x]\nbetween = [\n'cpu',\n'men']"),
              at("s.toml:18", "named 'men'; did you mean 'mem'?"));
  expect_refused("region.pool.host=sw", "'sw' is a switch, not a host");
  expect_refused("region.pool.targets=['mem4']", "no device named 'mem4'");
  expect_refused("traffic.load.region=pol", "did you mean 'pool'?");
}

TEST(BadScenario, NameIsTakenOnceCountedOrNot) {
  EXPECT_THAT(with("[device.cpu]"), at("s.toml:15", "taken by host.cpu at s.toml:1"));
  EXPECT_THAT(with("[device.mem2]"), at("s.toml:15", "taken by device.mem at s.toml:3"));
  EXPECT_THAT(with("[device.d]\n[link.down1]\nbetween = ['sw', 'd']"), at("s.toml:16", "taken by link.down"));
}

TEST(BadScenario, NameHoldsNoSeparatorOrControlCharacter) {
  for (const char* name : {R"("a:1")", R"("a.b")", R"("")", R"("\u001b[2J")"}) {
    EXPECT_THAT(with(fmt::format("[host.{}]", name)), at("s.toml:15", "cannot be a name"));
  }
  EXPECT_THAT(refusal(parse("[device]\ncount = 4")), at("s.toml:2", "write [device.NAME] above it"));
}

TEST(BadScenario, LinksMustFormATreeUnderEachHost) {
  EXPECT_THAT(
      with("[switch.a]\n[switch.b]\n[link.ab]\nbetween = ['a', 'b']\n[link.ba]\nbetween = ['b', 'a']"),
      at("s.toml:20", "loop"));
  EXPECT_THAT(with("[link.x]\nbetween = ['sw:8', 'sw:9']"), at("s.toml:16", "loop"));
  EXPECT_THAT(with("[link.x]\nbetween = ['cpu', 'mem1']"), at("s.toml:16", "loop"));
  EXPECT_THAT(with("[host.b]\n[link.x]\nbetween = ['b', 'mem0']"),
              at("s.toml:17", "has the upstream link 'down0' already"));
  EXPECT_THAT(with("[link.x]\nbetween = ['cpu', 'sw']"), at("s.toml:16", "needs a host of its own"));
  EXPECT_THAT(with("[device.spare]"), at("s.toml:15", "no link leads from a host to 'spare'"));
  expect_refused("link.up.between=['sw', 'cpu']", "the host's side comes first");
  expect_refused("link.down.between=['mem', 'sw']", "the host's side comes first");
}

TEST(BadScenario, PortIsUsedOnceAndHasEightBits) {
  EXPECT_THAT(with("[device.d]\n[link.x]\nbetween = ['sw:3', 'd']"),
              at("s.toml:17", "port 3 of 'sw' is used twice, by the links 'down2' and 'x'"));
  EXPECT_EQ(with("", {"link.down.between.0=sw:252"}), "accepted");
  expect_refused("link.down.between.0=sw:253", "link 'down3' would need port 256");
  expect_refused("link.down.between.0=sw:", "a port number");
  expect_refused("link.down.between.0=sw:-1", "a port number");
}

TEST(BadScenario, TargetLiesUnderTheHostAndInOneRegion) {
  EXPECT_THAT(with("[region.r]\nhost = 'cpu'\ntargets = ['mem2']"),
              at("s.toml:17", "of the region 'pool' already"));
  EXPECT_THAT(with("[host.b]", {"region.pool.host=b"}), at("s.toml:11", "does not lie under the host 'b'"));
}

TEST(BadScenario, RegionMustBeOneThatDecodersCanInterleave) {
  expect_refused("region.pool.ways=8", "region.pool cannot be set up: 8 ways cannot be interleaved");
  expect_refused("region.pool.ways=5", "1, 2, 3, 4, 6, 8, 12 or 16");
  expect_refused("region.pool.granularity=128", "256, 512");
}

TEST(BadScenario, FootprintFitsTheRegionAndReachesEverySet) {
  EXPECT_EQ(with("footprint = '64GiB'"), "accepted");
  EXPECT_THAT(with("footprint = '65GiB'"), at("s.toml:15", "the region holds 64GiB"));
  EXPECT_EQ(with("footprint = 256", {"region.pool.ways=1"}), "accepted");
  EXPECT_THAT(with("footprint = 255", {"region.pool.ways=1"}),
              at("s.toml:15", "each of the 4 interleave sets"));
}

TEST(BadScenario, SourcesOfAHostShareItsTags) {
  const std::string two = "outstanding = 65000\n[traffic.b]\nregion = 'pool'\noutstanding = ";
  EXPECT_EQ(with(two + "536"), "accepted");
  EXPECT_THAT(with(two + "537"), at("s.toml:18", "65537 requests outstanding"));
}

TEST(BadScenario, TrafficMustBeAbleToEnd) {
  EXPECT_THAT(with("reads = 0"), at("s.toml:15", "both zero"));
  EXPECT_THAT(with("requests = 1e9\noffered = '1MB/s'"), at("s.toml:16", "64000 s of simulated time"));
}

TEST(BadScenario, SyntaxErrorShowsItsLine) {
  EXPECT_THAT(with("footprint = 4MiB"), at("s.toml:15", "`footprint = 4MiB` (names and quantities"));
  EXPECT_THAT(with("[host.cpu]"), at("s.toml:15", "not valid TOML"));
}

TEST(BadScenario, FileMustBeThereAndHoldALink) {
  EXPECT_THAT(refusal(parse("# nothing\n")), at("s.toml", "is empty"));
  EXPECT_THAT(refusal(parse("[host.h]")), at("s.toml", "has no link"));
  EXPECT_THAT(refusal(formats::load_scenario("no/such.toml")), at("no/such.toml", "No such file"));
  EXPECT_THAT(refusal(formats::load_scenario(".")), at(".", "Is a directory"));
}

TEST(BadScenario, SetNeedsAPathAndAValue) {
  expect_refused("link.up.width", "expected PATH=VALUE");
  expect_refused("link..width=8", "each part of the path");
  expect_refused("device.mem.count.x=8", "device.mem.count is 4, and has no 'x'");
  expect_refused("link.up.between.2=x", "is a list of 2");
}

TEST(ScenarioLimits, FileAndLineMayReachTheirLimitButNotPassIt) {
  const std::string longest(limits::kMaxLineBytes, '#');
  EXPECT_EQ(with(longest), "accepted");
  EXPECT_THAT(with(longest + "#"), at("s.toml:15", "longer than the limit of 64KiB"));
  EXPECT_THAT(with(std::string(limits::kMaxFileBytes, '\n')), at("s.toml", "larger than the limit of 4MiB"));
}

TEST(ScenarioLimits, DeepNestingIsRefusedBeforeTheParserRecurses) {
  EXPECT_THAT(with(repeated("a.", 30'000) + "a = 1"), at("s.toml:15", "nested deeper"));
  EXPECT_THAT(with("a = " + repeated("[\n", 100)), at("s.toml:31", "nested deeper"));
  EXPECT_THAT(with("", {repeated("a.", 30'000) + "a=1"}), HasSubstr("nested deeper"));
}

TEST(ScenarioLimits, PartsNamesAndValuesAreBounded) {
  expect_refused("device.mem.count=4097", "from 1 to 4096");
  EXPECT_THAT(with("[device.more]\ncount = 4093"), at("s.toml:16", "limit of 4096"));
  std::string hosts;
  for (std::size_t i = 0; i < limits::kMaxParts; ++i) hosts += fmt::format("[host.h{}]\n", i);
  EXPECT_THAT(with(hosts), at("s.toml:4110", "limit of 4096"));
  EXPECT_THAT(with("[host." + std::string(65, 'h') + "]"), at("s.toml:15", "limit of 64 bytes"));
  EXPECT_THAT(with("a = [" + repeated("'',\n", limits::kMaxValues) + "]"),
              HasSubstr("more values than the limit"));
}

TEST(BadScenario, AnySlipOfTheFingersIsAcceptedOrRefusedWithAPlace) {
  constexpr std::string_view kKeyboard = "[]{}\"'.,:=#\\\n 019-_aemsw";
  Random random{1};
  unsigned refused = 0;
  for (int round = 0; round < 2000; ++round) {
    std::string text = kPool;
    text.replace(random.below(text.size()), random.below(3), 1, kKeyboard[random.below(kKeyboard.size())]);
    const auto result = parse(text);
    if (result) continue;
    ++refused;
    EXPECT_THAT(result.error().where, StartsWith("s.toml")) << text;
  }
  EXPECT_GT(refused, 1000);
}

}  // namespace
}  // namespace flitlab::testing
