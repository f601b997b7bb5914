#include "fabric/hot_plug/rack.h"
#include "regs/pci.h"

namespace flitlab::fabric {
namespace {

using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using Event = wire::cci::VcsEvent;

Settings on_solo() { return {R"(region.a.targets=["solo"])", R"(region.b.targets=["solo"])"}; }

TEST(HotAdd, ARegionThatNeverComesEndsTheRunAndSaysSo) {
  EXPECT_THAT(Rack{}.simulation.run().problems,
              Contains("b: region b is offline: mem.0 is not there, and its traffic waits for it"));
}

TEST(HotAdd, WorksAfterTheRunHasEnded) {
  Rack rack;
  rack.simulation.run();
  ASSERT_EQ(rack.unbind(kA, 1), "done");
  rack.clear_and_bind(kB, 1, kLd0);
  rack.settle();
  EXPECT_EQ(rack.stats(kB).reads.count() + rack.stats(kB).writes.count(), 2000);
}

TEST(HotAdd, ADeviceThatWasNotClearedShowsAsWrongData) {
  Rack rack;
  ASSERT_EQ(rack.unbind(kA, 1), "done");
  rack.binder().bind(kB, 1, kLd0);
  rack.settle();
  EXPECT_GT(rack.stats(kB).data_errors, 0);
}

TEST(HotAdd, ATargetIsKnownAtAnotherVppbAndKeepsItsData) {
  Rack rack;
  ASSERT_EQ(rack.unbind(kA, 1), "done");
  const std::uint64_t before = rack.stats(kA).answered();
  rack.binder().bind(kA, 2, kLd0);
  rack.settle();
  EXPECT_LT(before, 20'000);
  EXPECT_TRUE(rack.stats(kA).done());
  EXPECT_EQ(rack.stats(kA).failed + rack.stats(kA).data_errors, 0);
}

TEST(HotAdd, AnInterleavedRegionWaitsForAllItsTargets) {
  Rack rack{{R"(region.b.targets=["mem.0", "solo"])"}};
  rack.binder().bind(kB, 1, kSolo);
  ASSERT_EQ(rack.unbind(kA, 1), "done");
  rack.settle();
  EXPECT_EQ(rack.stats(kB).answered(), 0);
  rack.clear_and_bind(kB, 2, kLd0);
  ASSERT_TRUE(rack.serve(kB, 500));
  ASSERT_EQ(rack.unbind(kB, 2, Option::kSurprise), "done");
  rack.binder().bind(kB, 2, kLd0);
  rack.settle();
  EXPECT_TRUE(rack.stats(kB).done());
  EXPECT_EQ(rack.stats(kB).data_errors, 0);
  EXPECT_EQ(rack.simulation.results().violations.size(), 0);
}

TEST(HotAdd, ATargetThatHasShrunkIsReported) {
  Rack rack;
  ASSERT_EQ(rack.unbind(kA, 1), "done");
  rack.system().devices[0]->io().resize(0, 512U << 20U);
  rack.clear_and_bind(kB, 1, kLd0);
  EXPECT_THAT(rack.simulation.run().problems,
              Contains(HasSubstr("mem.0 has 512 MiB, and no longer fills its 1024 MiB")));
}

TEST(HotAdd, WhatCannotBeHotAddedIsRefused) {
  const auto refusal = [](const Settings& settings) {
    const Expected<Description> parsed = formats::parse_scenario(kRack, "rack.toml", settings);
    return parsed ? "accepted" : parsed.error().cause;
  };
  EXPECT_THAT(refusal({"region.b.map=mrd"}), HasSubstr(R"(needs map = "hdm")"));
  EXPECT_THAT(refusal({R"(host.b.binds=["solo"])", R"(region.b.targets=["solo"])"}),
              HasSubstr("from the start"));
  EXPECT_THAT(refusal({"region.b.host=a"}), HasSubstr("a target of the region 'a' already"));
  EXPECT_THAT(refusal({R"(link.solo.between=["b", "solo"])", R"(region.b.targets=["solo"])"}),
              HasSubstr("only a switch can hot-add it"));
}

TEST(Unbind, AWholePortMovesAndItsLinkTrainsAgain) {
  Rack rack{on_solo()};
  std::vector<Event::Type> events;
  rack.binder().on_host_action([&events](Event event) { events.push_back(event.type); });
  ASSERT_EQ(rack.unbind(kA, 1), "done");
  EXPECT_THAT(events, ElementsAre(Event::Type::kSlotControlUpdate));
  EXPECT_TRUE(rack.system().links[4].usp->went_down());
  EXPECT_TRUE(rack.system().links[4].dsp->active());
  rack.clear_and_bind(kB, 1, kSolo);
  ASSERT_TRUE(rack.serve(kB, 2000));
  ASSERT_EQ(rack.unbind(kB, 1), "done");
  rack.clear_and_bind(kA, 1, kSolo);
  EXPECT_THAT(rack.simulation.run(), IsOk());
  EXPECT_EQ(rack.hot_plug(kA, "managed_removals"), 1);
  EXPECT_EQ(rack.hot_plug(kA, "surprise_removals"), 0);
}

TEST(Unbind, BySurpriseNoLostWriteCountsAsDone) {
  Settings settings = on_solo();
  settings.emplace_back("traffic.a.reads=0");
  Rack rack{settings};
  ASSERT_EQ(rack.unbind(kA, 1, Option::kSurprise), "done");
  EXPECT_GT(rack.stats(kA).failed, 0);
  EXPECT_LE(rack.stats(kA).writes.count(), rack.system().devices[1]->memory().served().writes);
  EXPECT_EQ(rack.hot_plug(kA, "surprise_removals"), 1);
}

TEST(Unbind, WaitsForTheHostsLinkDisableButNotForEver) {
  Rack rack;
  EXPECT_THAT(rack.unbind(kA, 1, Option::kWaitForLinkDown), HasSubstr("did not disable the link within 1 s"));
  EXPECT_NE(rack.binder().members(kLd0.port)[0].vcs, nullptr);
  rack.system().hosts[kA]->ports()[0].send(
      wire::config_write({}, wire::make_bdf(2, 0, 0), regs::place::kExpress + regs::pci::kLinkControlStatus,
                         regs::pci::kLinkDisable.mask()));
  EXPECT_EQ(rack.unbind(kA, 1, Option::kWaitForLinkDown), "done");
  EXPECT_FALSE(rack.system().links[3].dsp->went_down());
  rack.binder().bind(kA, 1, kLd0);
  rack.settle();
  EXPECT_EQ(rack.hot_plug(kA, "adds"), 1);
}

TEST(Unbind, AHostThatIgnoresTheButtonKeepsItsDevice) {
  Rack rack;
  rack.system().switches[0]->vcs(kA).io().access(1, /*config=*/true, regs::place::kMsi, 0);
  EXPECT_THAT(rack.unbind(kA, 1), HasSubstr("did not switch the slot off"));
  EXPECT_EQ(rack.stats(kA).reads.count() + rack.stats(kA).writes.count(), 20'000);
}

TEST(Unbind, AnMldThatIsPulledOutLosesItsBindings) {
  Rack rack{{R"(fault.pull={link="mem", kind="remove", from="traffic", at="500us"})"}};
  std::vector<unsigned> unbound;
  rack.binder().on_host_action([&unbound](Event event) {
    if (event.type == Event::Type::kBindingChange) unbound.push_back(event.vcs);
  });
  EXPECT_THAT(rack.simulation.run().problems, Contains(HasSubstr("link mem went down")));
  EXPECT_THAT(unbound, ElementsAre(kA, kC));
  EXPECT_GT(rack.stats(kC).failed, 0);
  EXPECT_EQ(rack.stats(kC).data_errors, 0);
}

TEST(Unbind, CxlIoSourcesOfTheDeviceFailToTheEnd) {
  Settings settings = on_solo();
  settings.emplace_back(
      R"(traffic.down={protocol="io", from="a", to="solo", requests=20000, writes=1, offered="1GB/s"})");
  settings.emplace_back(
      R"(traffic.up={protocol="io", from="solo", requests=20000, writes=1, offered="1GB/s"})");
  Rack rack{settings};
  ASSERT_EQ(rack.unbind(kA, 1), "done");
  rack.clear_and_bind(kB, 1, kSolo);
  rack.settle();
  for (const std::size_t source : {3U, 4U}) {
    EXPECT_TRUE(rack.stats(source).done());
    EXPECT_GT(rack.stats(source).failed, 0);
    EXPECT_EQ(rack.stats(source).data_errors, 0);
  }
  EXPECT_EQ(figure(rack.simulation.results().hosts[kB], "io.writes"), 0);
}

TEST(Unbind, ASwitchInCascadeLeavesAndComesBackAtAnotherVppb) {
  Settings settings = on_solo();
  settings.insert(settings.end(),
                  {"switch.tail={}", R"(link.solo.between=["tail:1", "solo"])",
                   R"(link.x={between=["sw:9", "tail:0"]})", R"(region.b.targets=["mem.0"])"});
  Rack rack{settings};
  rack.binder().bind(kB, 1, kLd0);
  ASSERT_EQ(rack.unbind(kA, 1), "done");
  EXPECT_FALSE(rack.stats(kA).done());
  rack.binder().bind(kA, 2, kSolo);
  EXPECT_THAT(rack.simulation.run(), IsOk());
}

TEST(Unbind, ARunWhoseCacheHasGoneEndsAndFails) {
  for (const std::string coherency : {"host", "switch"}) {
    const Settings settings{"switch.sw.coherency=" + coherency};
    Simulation simulation{
        formats::load_scenario(FLITLAB_SOURCE_DIR "/examples/switch/sharing.toml", settings).value()};
    while (simulation.progress().completed == 0) ASSERT_TRUE(simulation.advance());
    bool unbound = false;
    simulation.system().switches[0]->binder().unbind(
        0, 1, Option::kSurprise, [&unbound](const Expected<>& told) { unbound = told.has_value(); });
    const Results results = simulation.run();
    EXPECT_TRUE(unbound);
    EXPECT_THAT(results.problems, Contains(HasSubstr("can make no progress"))) << coherency;
  }
}

// Resets.

/// Every source has its region.
Settings all_bound(const std::string& flit = "68b") {
  return {R"(region.b={host="b", targets=["solo"]})", "traffic.b.requests=20000", "link.a.flit=" + flit,
          "link.mem.flit=" + flit};
}

TEST(Reset, OfTheSwitchUnderTrafficFailsNoRequest) {
  for (const char* flit : {"68b", "256b"}) {
    Rack rack{all_bound(flit)};
    ASSERT_FALSE(rack.stats(kA).done());
    EXPECT_FALSE(rack.binder().drained());
    rack.binder().reset({{std::nullopt, kLd0}, {kSolo}, {kLd1}});
    const Instant at = rack.system().scheduler.now();
    ASSERT_TRUE(rack.run_until([&] { return rack.system().hosts[kA]->root_complex().enumerations() == 2; }));
    EXPECT_LT(rack.system().scheduler.now() - at, std::chrono::milliseconds{60})
        << to_string(rack.system().scheduler.now() - at);
    EXPECT_THAT(rack.simulation.run(), IsOk()) << flit;
  }
}

TEST(Reset, OfAPortFailsNoRequestAndKeepsTheData) {
  Rack rack{all_bound()};
  rack.binder().reset_port(kLd0.port);
  rack.binder().reset_port(kSolo.port);
  EXPECT_THAT(rack.simulation.run(), IsOk());
  for (const std::size_t host : {kA, kB, kC}) EXPECT_EQ(rack.hot_plug(host, "returns"), 1);
}

TEST(Reset, DataThatItLostWouldBeNoticed) {
  Rack rack{all_bound()};
  rack.binder().reset_port(kSolo.port);
  rack.system().devices[1]->memory().store().clear();
  EXPECT_GT(rack.simulation.run().traffic[kB].data_errors, 0);
}

TEST(Reset, PerstHoldsTheLinkDownAndTheTrafficWaits) {
  Rack rack{all_bound()};
  rack.binder().set_perst(kSolo.port, true);
  rack.settle();
  EXPECT_TRUE(rack.system().links[4].usp->is_down());
  EXPECT_FALSE(rack.stats(kB).done());
  EXPECT_THAT(rack.simulation.results(), IsOk());
  rack.binder().set_perst(kSolo.port, false);
  EXPECT_THAT(rack.simulation.run(), IsOk());
}

}  // namespace
}  // namespace flitlab::fabric
