#include "fabric/simulation.h"

#include <gmock/gmock.h>

#include <utility>

#include "fabric/builder.h"
#include "fabric/system.h"
#include "wire/mem.h"

namespace flitlab::fabric {
namespace {

using ::testing::Contains;
using ::testing::HasSubstr;

const traffic::Config kMixed{.requests = 30'000, .reads = 2, .writes = 1, .footprint = 1U << 16U};

void advance_into_traffic(Simulation& simulation) {
  while (simulation.progress().completed == 0) ASSERT_TRUE(simulation.advance());
}

void expect_all_well(const Results& results, std::uint64_t requests) {
  EXPECT_TRUE(results.ok);
  EXPECT_THAT(results.problems, ::testing::IsEmpty());
  EXPECT_EQ(results.traffic.at(0).reads + results.traffic.at(0).writes, requests);
  EXPECT_EQ(results.traffic.at(0).data_errors, 0);
}

TEST(Simulation, AHostReadsAndWritesFourDevicesThroughASwitch) {
  const Results results = run(testing::switched(kMixed));
  expect_all_well(results, 30'000);
  EXPECT_EQ(results.traffic.at(0).reads, 20'000);
  for (const Results::Link& link : results.links) {
    ASSERT_TRUE(link.outcome);
    EXPECT_EQ(link.outcome->mode, phy::Mode::kCxlVh);
    EXPECT_EQ(link.replays + link.crc_errors + link.recoveries, 0);
  }
  for (const Results::Device& device : results.devices)
    EXPECT_NEAR(static_cast<double>(device.reads), 5000, 300);
}

TEST(Simulation, IdleLatencyIsTheSumOfItsParts) {
  constexpr double kFlit = 68.0 / 64;
  // Two ports, two flights and the media. A flit down and two up, each of which may wait for a boundary.
  const Results::Latency near =
      run(testing::direct({.requests = 500, .outstanding = 1})).traffic.at(0).read_latency;
  EXPECT_GE(near.p50, 2 * 10 + 2 * 1 + 60 + 3 * kFlit);
  EXPECT_LE(near.p50, 2 * 10 + 2 * 1 + 60 + 5 * kFlit);
  const Results::Latency far =
      run(testing::switched({.requests = 500, .outstanding = 1})).traffic.at(0).read_latency;
  EXPECT_NEAR(far.p50 - near.p50, 2 * (10 + 1 + 12) + 4 * kFlit, 2 * kFlit);
}

TEST(Simulation, RetryRepairsAMillionRequestsAtOneErrorInAMillionBits) {
  Description system =
      testing::switched({.requests = 1'000'000, .reads = 2, .writes = 1, .footprint = 4U << 20U});
  for (Description::Link& link : system.links) link.channel.ber = 1e-6;
  const Results results = run(std::move(system));
  expect_all_well(results, 1'000'000);
  for (const Results::Link& link : results.links) EXPECT_GT(link.replays, 100) << link.name;
}

TEST(Simulation, EveryLayerSurvivesAVeryNoisyLink) {
  std::uint64_t recoveries = 0;
  for (std::uint64_t seed = 1; seed <= 8; ++seed) {
    Description system = testing::direct({.requests = 3000, .reads = 1, .writes = 1, .footprint = 4096});
    system.seed = seed;
    system.links[0].channel.ber = 2e-4;
    system.links[0].dsp.config.retry_timeout = system.links[0].usp.config.retry_timeout = 128;
    const Results results = run(std::move(system));
    expect_all_well(results, 3000);
    recoveries += results.links[0].recoveries;
  }
  EXPECT_GT(recoveries, 0);
}

TEST(Simulation, RecoveriesUnderTrafficLoseNothing) {
  Simulation simulation{testing::switched(kMixed)};
  advance_into_traffic(simulation);
  for (std::size_t turn = 0; turn == 0 || simulation.advance(); ++turn) {
    const System::Link& link = simulation.system().links[turn % 5];
    (turn % 2 == 0 ? link.dsp : link.usp)->phy().request_recovery("a test");
  }
  const Results results = simulation.results();
  expect_all_well(results, 30'000);
  EXPECT_GT(results.links[0].recoveries, 0);
  EXPECT_GT(results.links[0].replays, 0);
}

TEST(Simulation, TheSmallestBuffersOnlySlowItDown) {
  Description system = testing::switched({.requests = 5000, .reads = 1, .writes = 1, .footprint = 1U << 14U});
  for (Description::Link& link : system.links)
    link.dsp.config = link.usp.config = {.credits = 1, .retry_buffer = 23};
  system.switches[0].config.egress_queue = 1;
  for (Description::Device& device : system.devices) device.config.queue = 1;
  expect_all_well(run(std::move(system)), 5000);
}

TEST(Simulation, InputsThatWaitForOnePortShareItEvenly) {
  Description system = testing::switched({});
  system.links[0].usp.offer.width = 4;
  system.regions.clear();
  system.traffic.clear();
  for (std::size_t i = 0; i < 4; ++i) {
    system.regions.push_back({.name = fmt::format("region{}", i), .targets = {{i}}});
    system.traffic.push_back({fmt::format("load{}", i), i, {.requests = 10'000, .outstanding = 256}});
  }
  const Results results = run(std::move(system));
  for (const Results::Traffic& traffic : results.traffic)
    EXPECT_NEAR(traffic.read_gb_per_s, 53.39 / 4 / 4, 0.15);
}

TEST(DataCheck, CatchesACorruptedStore) {
  Simulation simulation{testing::direct(kMixed)};
  advance_into_traffic(simulation);
  device::Store& store = simulation.system().devices[0]->memory().store();
  for (std::uint64_t address = 0; address < *kMixed.footprint; address += kLineBytes) {
    device::Store::Cell cell = store.read(Dpa{address});
    cell.data[63] ^= 0x80U;
    store.write(Dpa{address}, cell);
  }
  const Results results = simulation.run();
  EXPECT_GT(results.traffic.at(0).data_errors, 0);
  EXPECT_FALSE(results.ok);
}

TEST(DataCheck, APoisonedReadFails) {
  Simulation simulation{testing::direct({.requests = 100, .footprint = kLineBytes})};
  simulation.system().devices[0]->memory().store().write(Dpa{0}, {.poison = true});
  const Results results = simulation.run();
  EXPECT_EQ(results.traffic.at(0).failed, 100);
  EXPECT_FALSE(results.ok);
}

TEST(DataCheck, HoldsWhenEveryRequestIsToOneLine) {
  expect_all_well(
      run(testing::switched({.requests = 2000, .reads = 3, .writes = 1, .footprint = kLineBytes})), 2000);
}

TEST(Simulation, OnlyWrittenLinesTakeMemory) {
  Description system = testing::direct({.requests = 1000, .reads = 9, .writes = 1});
  system.devices[0].config.capacity = std::uint64_t{1} << 40U;
  Simulation simulation{std::move(system)};
  expect_all_well(simulation.run(), 1000);
  EXPECT_EQ(simulation.system().devices[0]->memory().store().lines_written(), 100);
}

TEST(Simulation, AStrayRequestIsAnsweredAndItsResponseIsAViolation) {
  Simulation simulation{testing::switched(kMixed)};
  advance_into_traffic(simulation);
  simulation.system().links[0].dsp->send(wire::mem_rd(Hpa{0}, 999));
  const Results results = simulation.run();
  ASSERT_EQ(results.violations.size(), 1);
  EXPECT_EQ(results.violations[0].rule, "mem.unexpected-response");
  EXPECT_EQ(results.violations[0].where, "up");
  EXPECT_THAT(results.violations[0].message, HasSubstr("S2M DRS with tag 999"));
}

TEST(Stall, EndsByItselfAndSaysWhichQueueWaitsForWhat) {
  Simulation simulation{testing::switched({.requests = 30'000, .outstanding = 1024})};
  advance_into_traffic(simulation);
  constexpr std::uint32_t kCreditStall = 1U << 2U;
  simulation.system().links[2].usp->write(regs::PortRegister::kCxlLinkControlStatusLow, kCreditStall, 0xFF);
  const Results results = simulation.run();
  EXPECT_FALSE(results.ok);
  EXPECT_EQ(results.traffic.at(0).failed, 30'000 - results.traffic.at(0).reads);
  EXPECT_THAT(results.problems, Contains(HasSubstr("can make no progress")));
  EXPECT_THAT(results.problems, Contains("cpu: 1024 requests wait for responses"));
  EXPECT_THAT(results.problems,
              Contains("sw: its M2S Req queue from port 0 (128 messages) waits for room at port 2"));
  EXPECT_THAT(results.problems,
              Contains("sw, on link down1: its M2S Req queue (128 messages) waits for credits"));
}

TEST(Reset, OfASwitchSpreadsDownAndTheHostEnumeratesAgain) {
  Description system = testing::switched(
      {.requests = 2, .reads = 1, .burst = 1, .burst_period = std::chrono::milliseconds{200}});
  system.links[0].channel.faults = {
      {.kind = fault::Kind::kHotReset,
       .trigger = {.at = std::chrono::microseconds{5}, .after_traffic_starts = true}}};
  Simulation simulation{std::move(system)};
  const Results results = simulation.run();
  EXPECT_EQ(results.traffic.at(0).data_errors + results.traffic.at(0).failed, 0);
  EXPECT_EQ(simulation.system().hosts[0]->root_complex().enumerations(), 2);
  EXPECT_THAT(results.problems, Contains(HasSubstr("link up went down")));
  EXPECT_TRUE(simulation.system().devices[3]->port().went_down());
  for (const Results::Link& link : results.links) EXPECT_TRUE(link.outcome) << link.name;
}

TEST(Stall, ALinkTooNoisyToUseEndsTheRun) {
  for (const double ber : {3e-3, 1e-2, 0.1, 0.5}) {
    Description system = testing::direct({.requests = 1000});
    system.links[0].channel.ber = ber;
    const Results results = run(std::move(system));
    EXPECT_FALSE(results.ok) << ber;
    EXPECT_GT(results.traffic.at(0).failed, 0) << ber;
  }
}

TEST(Stall, ARunEndsAtTheLimitOfSimulatedTime) {
  const Results results = run(testing::direct({.requests = 1000, .offered = 1}));
  EXPECT_THAT(results.problems, Contains(HasSubstr("limit of simulated time")));
  EXPECT_EQ(results.traffic.at(0).reads, 57);  // One every 64 s for an hour.
}

TEST(Simulation, ResultsSoFarCountNothingAsFailed) {
  Simulation simulation{testing::switched(kMixed)};
  advance_into_traffic(simulation);
  const Results results = simulation.results();
  EXPECT_FALSE(results.finished);
  EXPECT_GT(results.traffic.at(0).reads, 0);
  EXPECT_EQ(results.traffic.at(0).failed, 0);
}

}  // namespace
}  // namespace flitlab::fabric
