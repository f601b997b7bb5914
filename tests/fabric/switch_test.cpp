#include <fmt/format.h>
#include <gmock/gmock.h>

#include <algorithm>

#include "fabric/builder.h"
#include "fabric/system.h"
#include "formats/scenario.h"
#include "wire/mem.h"

namespace flitlab::fabric {
namespace {

using Settings = std::vector<std::string>;
using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::UnorderedElementsAre;

Expected<Description> load(const std::string& example, const Settings& settings) {
  return formats::load_scenario(FLITLAB_SOURCE_DIR "/examples/" + example + ".toml", settings);
}

std::string refusal(const Expected<Description>& loaded) {
  return loaded ? "accepted" : loaded.error().cause;
}

/// Hosts a to d, on two MLDs.
Description shared(Settings settings = {}, unsigned requests = 5000) {
  for (const char host : {'a', 'b', 'c', 'd'}) {
    settings.insert(settings.begin(), {fmt::format("traffic.{}.requests={}", host, requests),
                                       fmt::format("traffic.{}.footprint=64KiB", host)});
  }
  return load("switch/shared-mlds", settings).value();
}

Description pooling(Settings settings) {
  settings.insert(settings.begin(), {"traffic.load.requests=4000", "traffic.load.footprint=64KiB"});
  return load("pooling", settings).value();
}

/// One host and one device, with a region that MRDs map.
Expected<Description> translated(const std::string& mrds, Settings settings = {}) {
  settings.insert(settings.begin(), {"region.page.mrds=" + mrds, "region.page.size=16KiB",
                                     "region.page.mrd_size=4KiB", "traffic.load.requests=2000"});
  return load("switch/size-overflow", settings);
}

std::uint64_t count(const std::vector<sim::Report::Figure>& figures, const std::string& path) {
  const auto found = std::ranges::find(figures, path, &sim::Report::Figure::path);
  EXPECT_NE(found, figures.end()) << path;
  return found == figures.end() ? 0 : std::get<std::uint64_t>(found->value);
}

bool is_mapped(System& system, std::size_t device, unsigned ld) {
  return system.devices[device]->io().endpoint(ld)->decode(Hpa{std::uint64_t{1} << 32U}).has_value();
}

// Many hosts.

/// All four use the same addresses, so a mix-up of logical devices would show as wrong data.
TEST(SharedMlds, FourHostsNeverSeeOneAnothersData) {
  for (const char* flit : {"68b", "256b"}) {
    const Results results =
        run(shared({fmt::format("link.down.flit={}", flit), "link.down.ber=1e-6", "link.b.flit=256b-lopt"}));
    EXPECT_TRUE(results.ok) << flit;
    EXPECT_TRUE(results.links[0].outcome.value().mld);
    for (unsigned ld = 0; ld < 4; ++ld) {
      const std::string writes = fmt::format("logical_devices.{}.writes", ld);
      EXPECT_EQ(count(results.devices[0].figures, writes) + count(results.devices[1].figures, writes), 1667);
    }
    EXPECT_EQ(count(results.switches[0].figures, "hosts.c.mem.responses"), 5000);
  }
}

TEST(SharedMlds, AHostCannotChooseItsLdId) {
  Simulation simulation{shared({"traffic.b.writes=0"})};
  while (simulation.progress().completed == 0) ASSERT_TRUE(simulation.advance());
  wire::Message write = wire::mem_wr(Hpa{(std::uint64_t{1} << 32U) + (1U << 20U)}, 60'000, {0xAB});
  write.set(wire::m2s::kLdId, 1);
  simulation.system().hosts[0]->ports()[0].send(write);
  const Results results = simulation.run();
  EXPECT_EQ(count(results.devices[0].figures, "logical_devices.1.writes"), 0);
  EXPECT_EQ(results.devices[0].writes + results.devices[1].writes, 3 * 1667 + 1);
}

TEST(SharedMlds, EgressIsSharedByWeightOrEvenly) {
  const auto shares = [](const char* arbitration) {
    Settings settings{fmt::format("switch.sw.arbitration={}", arbitration)};
    for (const char host : {'a', 'b', 'c', 'd'})
      settings.push_back(fmt::format("traffic.{}.footprint=1GiB", host));
    Simulation simulation{shared(settings, 1'000'000)};
    // The queues have to fill first.
    while (simulation.progress().completed < 20'000) simulation.advance();
    const std::vector<traffic::Stats> before = simulation.system().stats;
    const std::uint64_t first = simulation.progress().completed;
    while (simulation.progress().completed < 60'000) simulation.advance();
    std::vector<double> each(before.size());
    for (std::size_t host = 0; host < each.size(); ++host) {
      each[host] = static_cast<double>(simulation.system().stats[host].answered() - before[host].answered()) /
                   static_cast<double>(simulation.progress().completed - first);
    }
    return each;
  };
  EXPECT_THAT(shares("weighted"),
              ::testing::Pointwise(::testing::DoubleNear(0.03), std::vector{0.5, 0.25, 0.125, 0.125}));
  EXPECT_THAT(shares("round_robin"), ::testing::Each(::testing::DoubleNear(0.25, 0.02)));
}

TEST(SharedMlds, AHostsResetReachesItsLogicalDevicesAndNoOthers) {
  Simulation simulation{shared({R"(fault.reset={link="b", kind="hot_reset", from="traffic", at="2us"})"})};
  System& system = simulation.system();
  while (simulation.progress().phase != Simulation::Phase::kTraffic) ASSERT_TRUE(simulation.advance());
  while (is_mapped(system, 0, 1) || is_mapped(system, 1, 1)) ASSERT_TRUE(system.scheduler.step());
  for (const unsigned ld : {0U, 2U, 3U}) EXPECT_TRUE(is_mapped(system, 0, ld) && is_mapped(system, 1, ld));
  const Results results = simulation.run();
  for (std::size_t host = 0; host < 4; ++host) {
    EXPECT_EQ(results.traffic[host].failed + results.traffic[host].data_errors, 0);
    EXPECT_EQ(count(results.hosts[host].figures, "hot_plug.returns"), host == 1);
  }
  EXPECT_THAT(results.problems, ElementsAre(HasSubstr("link b went down")));
  EXPECT_EQ(results.links[0].recoveries + results.links[1].recoveries, 0) << "the MLDs' links are left alone";
}

TEST(SharedMlds, AHostThatTakesNoResponsesHoldsUpNoOther) {
  const Results results = run(shared(
      {R"(fault.mute={link="a", kind="silence", from="traffic", at="1us"})", "traffic.a.footprint=1GiB"}));
  EXPECT_GT(results.traffic[0].failed, 0);
  EXPECT_EQ(results.traffic[1].failed, 0);
  EXPECT_LT(results.traffic[1].read_latency.max, 200'000);
}

TEST(Viral, WhereTheHostEnablesItAFatalErrorStartsItAndTheHostPassesItOn) {
  const auto viral_links = [](const char* setting) {
    const Results results = run(
        translated("[{}]", {setting, "device.other={}", R"(link.side={between=["cpu", "other"]})"}).value());
    return std::ranges::count_if(results.problems, [](const std::string& problem) {
      return problem.find("signalled viral") != std::string::npos;
    });
  };
  EXPECT_EQ(viral_links("host.cpu.viral=false"), 0);
  EXPECT_EQ(viral_links("host.cpu.viral=true"), 3);
}

TEST(PreDecoder, SortsMctpApartFromOtherMessages) {
  Simulation simulation{pooling({})};
  while (simulation.progress().completed == 0) ASSERT_TRUE(simulation.advance());
  for (const std::uint32_t vendor : {0x1AB4U, 0x1E98U})
    simulation.system().hosts[0]->ports()[0].send(wire::Tlp{.header = {0x3400'0000, 0x7F, vendor, 0}});
  simulation.system().scheduler.run_until(simulation.system().scheduler.now() + std::chrono::microseconds{1});
  EXPECT_EQ(count(simulation.results().switches[0].figures, "received.management"), 1);
}

TEST(SharedMlds, ViralSpreadsThroughOneVirtualSwitch) {
  for (const char* flit : {"68b", "256b"}) {
    const Results results =
        run(shared({fmt::format("link.down.flit={}", flit), fmt::format("link.c.flit={}", flit),
                    R"(fault.f={link="down0", kind="viral", ld=2, from="traffic", at="2us"})"}));
    EXPECT_THAT(results.problems,
                UnorderedElementsAre("mem0 signalled viral on link down0", "sw signalled viral on link down1",
                                     "sw signalled viral on link c"));
    for (const char host : {'a', 'b', 'c', 'd'})
      EXPECT_EQ(count(results.switches[0].figures, fmt::format("hosts.{}.viral", host)), host == 'c');
    for (const Results::Traffic& traffic : results.traffic)
      EXPECT_EQ(traffic.failed + traffic.data_errors, 0);
  }
}

TEST(SharedMlds, PoisonReachesOnlyTheHostWhoseLineItIs) {
  Simulation simulation{shared({"traffic.d.writes=0"})};
  simulation.system().devices[0]->memory().store(3).write(Dpa{0}, {.poison = true});
  const Results results = simulation.run();
  for (std::size_t host = 0; host < 4; ++host) EXPECT_EQ(results.traffic[host].failed > 0, host == 3);
}

TEST(SharedMlds, OnALinkWithoutMldOnlyTheFirstLogicalDeviceIsThere) {
  const Results results = run(shared({"link.down.usp.vh=false"}));
  EXPECT_EQ(results.traffic[0].failed + results.traffic[0].data_errors, 0);
  EXPECT_THAT(results.problems,
              Contains(HasSubstr("region b could not be set up: the link down0 did not negotiate MLD")));
}

TEST(Cascade, EachHostHasALinkOfItsOwnBetweenTwoSwitches) {
  const Settings leaf{"switch.leaf={}", R"(link.down.between=["leaf", "mem"])",
                      R"(link.x={between=["sw:8", "leaf"]})", R"(link.y={between=["sw:9", "leaf"]})",
                      R"(link.z={between=["sw:10", "leaf"]})"};
  EXPECT_THAT(refusal(load("switch/shared-mlds", leaf)),
              HasSubstr("two switches need a link between them for each host"));
  Settings enough = leaf;
  enough.emplace_back(R"(link.w={between=["sw:11", "leaf"]})");
  EXPECT_TRUE(run(shared(enough)).ok);
}

TEST(Binding, WhatCannotBeBoundIsRefused) {
  const auto with = [](const std::string& setting) { return refusal(load("switch/shared-mlds", {setting})); };
  EXPECT_THAT(with(R"(region.b.targets=["mem0.0"])"), HasSubstr("'mem0.0' is bound to the host 'a' already"));
  EXPECT_THAT(with(R"(region.b.targets=["mem0.4"])"), HasSubstr("a logical device from 0 to 3"));
  EXPECT_THAT(with(R"(fault.f={link="down0", kind="viral", ld=4})"), HasSubstr("no logical device 4"));
  EXPECT_THAT(with("device.mem.type=2"), HasSubstr("only a Type 3 device can be an MLD"));
  EXPECT_THAT(with("device.mem.capacity=512MiB"), HasSubstr("each needs 256MiB"));
  EXPECT_THAT(with("switch.sw.spare_vppbs=254"), HasSubstr("needs 256 vPPBs"));
  EXPECT_THAT(refusal(load("direct", {"device.mem.logical_devices=2"})), HasSubstr("an MLD needs a switch"));
  EXPECT_THAT(refusal(load("pooling", {R"(region.pool.targets=["mem0.1"])"})),
              HasSubstr("has no logical devices"));
}

// Addresses.

TEST(Xor, SpreadsAStrideThatModuloSendsToOneDevice) {
  const auto reached = [](const std::string& maps) {
    Simulation simulation{
        load("direct", {"device.mem.count=4", "traffic.load.requests=5000", "traffic.load.writes=1",
                        "traffic.load.footprint=64KiB", "region.far.xor_maps=" + maps})
            .value()};
    EXPECT_TRUE(simulation.run().ok);
    std::vector<std::size_t> ports;
    ports.reserve(4);
    for (std::uint64_t i = 0; i < 4; ++i)
      ports.push_back(simulation.system()
                          .hosts[0]
                          ->root_complex()
                          .decode(Hpa{(std::uint64_t{1} << 32U) + 1024 * i})
                          .value());
    return ports;
  };
  EXPECT_THAT(reached("[]"), ElementsAre(0, 0, 0, 0));
  EXPECT_THAT(reached("[0x500, 0xA00]"), ElementsAre(0, 1, 2, 3));
  for (const char* maps : {"[0x300, 0x300]", "[0x140, 0x200]", "[0x100]"}) {
    EXPECT_THAT(refusal(load("direct", {"device.mem.count=4", fmt::format("region.far.xor_maps={}", maps)})),
                HasSubstr("XOR maps"));
  }
}

TEST(Mrds, MapARegionInPlaceOfDecodersAlsoBehindAnotherSwitch) {
  Description system =
      pooling({"switch.top={}", R"(link.up.between=["top", "sw:0"])", R"(link.root={between=["cpu", "top"]})",
               R"(region.pool={host="cpu", targets=["mem"], map="mrd", size="64KiB", mrd_size="4KiB"})"});
  const Results results = run(std::move(system));
  EXPECT_TRUE(results.ok);
  for (const Results::Device& device : results.devices)
    EXPECT_NEAR(static_cast<double>(device.reads + device.writes), 1000, 100);
  EXPECT_GT(count(results.switches[0].figures, "hosts.cpu.mem.tlb.hits"), 3000);
}

TEST(Mrds, TheLocalAddressIsTheTargetBasePlusTheOffset) {
  Simulation simulation{translated(R"([{offset=0, size="16KiB", target_base="1MiB"}])",
                                   {"traffic.load.reads=0", "traffic.load.writes=1",
                                    "traffic.load.requests=2", "traffic.load.pattern=sequential"})
                            .value()};
  EXPECT_TRUE(simulation.run().ok);
  EXPECT_EQ(simulation.system().devices[0]->memory().store().read(Dpa{(1U << 20U) + 64}).data,
            host::contents(Hpa{(std::uint64_t{1} << 32U) + 64}, 1));
}

TEST(Mrds, AHoleIsARangeViolationWithTheStandardsResponse) {
  for (const char* flit : {"68b", "256b"}) {
    const Results results = run(translated(R"([{offset=0}, {offset="4KiB"}, {offset="12KiB"}])",
                                           {fmt::format("link.up.flit={}", flit)})
                                    .value());
    const std::uint64_t violations = count(results.switches[0].figures, "hosts.cpu.mem.range_violations");
    EXPECT_NEAR(static_cast<double>(violations), 500, 80);
    // MemData-NXM tells the host. On a 68B link it just gets all ones.
    EXPECT_EQ(std::string_view{flit} == "68b" ? results.traffic[0].data_errors : results.traffic[0].failed,
              violations);
    EXPECT_THAT(results.problems, Contains(HasSubstr("no MRD covers 0x100002")));
  }
}

TEST(Mrds, OneThatIsSetLaterEndsTheViolations) {
  const Results results =
      run(translated(R"([{size="16KiB", at="55us"}])",
                     {"traffic.load.burst=1", "traffic.load.burst_period=10us", "traffic.load.requests=20"})
              .value());
  EXPECT_EQ(count(results.switches[0].figures, "hosts.cpu.mem.range_violations"), 6);
}

TEST(Mrds, ARemapVoidsTheContentsOfItsOwnRangeOnly) {
  const auto data_errors = [](const char* target_base) {
    const std::string mrds = fmt::format(
        R"([{{size="4KiB", target_base="{}", at="3us"}}, {{}}, {{offset="4KiB"}}, {{offset="8KiB", size="8KiB"}}])",
        target_base);
    return run(translated(mrds, {"traffic.load.writes=1"}).value()).traffic[0].data_errors;
  };
  EXPECT_EQ(data_errors("1MiB"), 0);
  EXPECT_GT(data_errors("4KiB"), 0) << "it now shares its place with the next page";
}

TEST(Mrds, ALateUpdateIsAnErrorEvenIfTheTrafficEndsFirst) {
  const Results results = run(
      translated(R"([{size="16KiB"}, {size="16KiB", at="100ns"}])",
                 {"switch.sw.deadlines=true", "switch.sw.tlb_invalidation=3us", "traffic.load.requests=10"})
          .value());
  EXPECT_THAT(results.problems, Contains(HasSubstr("had not taken effect after 2 us")));
  EXPECT_EQ(count(results.hosts[0].figures, "io.errors.fatal"), 1);
}

TEST(Mrds, AttributesHoldBackWritesAndUntrustedHosts) {
  const auto served = [](const std::string& attribute, const std::string& setting) {
    const Results results = run(
        translated(fmt::format(R"([{{size="16KiB", {}}}])", attribute), {"traffic.load.writes=1", setting})
            .value());
    return std::vector{results.devices[0].reads, results.devices[0].writes,
                       count(results.switches[0].figures, "hosts.cpu.mem.access_violations")};
  };
  EXPECT_THAT(served("writable=false", "host.cpu.trusted=true"), ElementsAre(1000, 0, 1000));
  EXPECT_THAT(served("secure=true", "host.cpu.trusted=false"), ElementsAre(0, 0, 2000));
  EXPECT_THAT(served("secure=true", "host.cpu.trusted=true"), ElementsAre(1000, 1000, 0));
}

TEST(Mrds, AnUncacheableOneSaysOnTheWireThatTheHostKeepsNoCopy) {
  for (const bool cacheable : {true, false}) {
    Simulation simulation{
        translated(fmt::format(R"([{{size="16KiB", cacheable={}}}])", cacheable), {"traffic.load.requests=1"})
            .value()};
    std::vector<std::uint64_t> meta_fields;
    simulation.events().phy.flits.subscribe([&](const events::FlitSent& sent) {
      const bool is_protocol = wire::kProtocolOfByte[sent.id[0]] == raw(wire::Protocol::kCacheMem) &&
                               (sent.flit.payload[0] & 1U) == 0;
      if (sent.port != PortId{2} || !is_protocol) return;
      Ring<wire::Message> messages;
      wire::Unpacker68{Direction::kDown}.unpack(sent.flit.payload, messages);
      meta_fields.push_back(messages.front().get(wire::m2s::kMetaField));
    });
    simulation.run();
    EXPECT_THAT(meta_fields, ElementsAre(cacheable ? wire::kMetaFieldNoOp : wire::kMeta0State));
  }
}

TEST(Mrds, WhatCannotBeMappedIsRefused) {
  EXPECT_THAT(refusal(translated(R"([{size="8KiB"}, {offset="4KiB"}])")),
              HasSubstr("overlaps the MRD at 0x0"));
  EXPECT_THAT(refusal(translated(R"([{size="16KiB"}, {at="1us"}, {offset="4KiB"}])")), HasSubstr("overlaps"));
  EXPECT_THAT(refusal(translated("[{}, {}]")), HasSubstr("overlaps"));
  EXPECT_THAT(refusal(translated(R"([{size="12KiB"}])")), HasSubstr("the nearest are 8KiB and 16KiB"));
  EXPECT_THAT(refusal(translated(R"([{offset="16KiB"}])")), HasSubstr("ends past the region"));
  EXPECT_THAT(refusal(translated(R"([{target_base="16GiB"}])")), HasSubstr("ends past the 16GiB of 'mem'"));
  EXPECT_THAT(refusal(translated("[{offset=64}]")), HasSubstr("multiples of 4 KiB"));
  EXPECT_THAT(refusal(translated("[]", {"region.page.size=16GiB"})), HasSubstr("the limit is 65536"));
  EXPECT_THAT(refusal(translated("[]", {"region.page.ways=1"})), HasSubstr(R"(needs map = "hdm")"));
  EXPECT_THAT(refusal(load("direct", {"region.far.map=mrd"})), HasSubstr("must hang on one switch"));
}

TEST(Deadlines, AReadPastTwoMicrosecondsIsAbortedAndItsLateDataGoesToNobody) {
  const Settings slow{"switch.sw.deadlines=true", "link.down1.latency=1.2us", "traffic.load.outstanding=32"};
  const Results results = run(pooling(slow));
  const std::uint64_t aborted = count(results.switches[0].figures, "hosts.cpu.mem.aborted_reads");
  EXPECT_NEAR(static_cast<double>(aborted), 2667.0 / 4, 80);
  EXPECT_EQ(results.traffic[0].failed, aborted);
  EXPECT_EQ(results.traffic[0].data_errors, 0);
  EXPECT_THAT(results.violations, IsEmpty());
  EXPECT_TRUE(
      run(pooling({"switch.sw.deadlines=true", "device.mem.latency=1.8us", "traffic.load.outstanding=32"}))
          .ok);
}

}  // namespace
}  // namespace flitlab::fabric
