#include <array>
#include <functional>
#include <utility>

#include "fabric/cache_builder.h"
#include "fabric/system.h"

namespace flitlab::testing {
namespace {

using namespace std::chrono_literals;
using fabric::Results;
using fabric::Simulation;
using ::testing::Contains;
using ::testing::HasSubstr;
using wire::D2hReq;
using enum phy::FlitFormat;

// Topologies.

TEST(CacheIds, ASecondCacheBehindA68BLinkIsRefusedWithTheCause) {
  Description system = caches_on_switch(2);
  offer(system.links[0], k68);
  share_among_all(system, 100);
  const Results results = Simulation{system}.run();
  EXPECT_EQ(results.traffic[1].failed, 0);
  EXPECT_EQ(results.traffic[2].failed, 100);
  EXPECT_THAT(results.problems, Contains(HasSubstr("has 68B flits, which carry no CacheID")));
}

TEST(CacheIds, SixteenCachesShareAndTheSeventeenthGetsNoId) {
  Description system = caches_on_switch(17);
  share_among_all(system, 200);
  EXPECT_THAT(Simulation{system}.run().problems, ::testing::ElementsAre(HasSubstr("16 CacheIDs")));
  system.traffic.pop_back();
  run_clean(system);
}

TEST(CacheIds, CascadesAreCoherentWhicheverSwitchesSnoop) {
  for (unsigned snoopers = 0; snoopers < 4; ++snoopers) {
    SCOPED_TRACE(snoopers);
    Description system = caches_on_switch(1);
    system.switches.insert(system.switches.end(), {{"left"}, {"right"}});
    join(system, {.kind = Kind::kSwitch, .port = 2}, {.kind = Kind::kSwitch, .part = 1});
    join(system, {.kind = Kind::kSwitch, .port = 3}, {.kind = Kind::kSwitch, .part = 2}, k68);
    add_cache(system, {.kind = Kind::kSwitch, .part = 1, .port = 1});
    add_cache(system, {.kind = Kind::kSwitch, .part = 1, .port = 2});
    add_cache(system, {.kind = Kind::kSwitch, .part = 2, .port = 1});
    for (std::size_t i = 0; i < 3; ++i) {
      system.switches[i].config.cache.filter_entries = 48;
      if ((snoopers >> i & 1U) != 0) system.switches[i].config.cache.coherency = sw::Coherency::kSwitch;
    }
    share_among_all(system, 1000);
    run_clean(system);
  }
}

TEST(CacheIds, EachVirtualSwitchHasItsOwnCacheOn68BLinksAndItsOwnAddresses) {
  Description system = caches_on_switch(2);
  system.hosts.push_back({.name = "other", .binds = {{1}}});
  system.hosts[0].binds = {{0}};
  join(system, {.part = 1}, {.kind = Kind::kSwitch, .port = 9});
  for (Description::Link& link : system.links) offer(link, k68);
  share_among_all(system, 1000);
  add_sharer(system, {Kind::kHost, 1}, 1000);
  for (const Results::Part& host : run_clean(system).hosts) EXPECT_GT(figure(host, "home.snoops"), 0);
}

TEST(CacheIds, AMessageWithoutARouteOrAQuestionIsAViolation) {
  Description system = caches_on_switch(1);
  share_among_all(system, 3000);
  Simulation simulation{system};
  while (simulation.progress().phase < Simulation::Phase::kTraffic) simulation.advance();
  wire::Message snoop = make_snoop(wire::Snoop::kInv, Hpa{}, 3000);
  snoop.set(wire::kCacheId, 9);
  simulation.system().links[0].dsp->send(snoop);
  simulation.system().links[1].usp->send(wire::make_d2h_data({}, 3001));
  std::vector<std::string> rules;
  for (const Results::Violation& violation : simulation.run().violations) rules.push_back(violation.rule);
  EXPECT_THAT(rules, ::testing::UnorderedElementsAre("cache.route", "cache.d2h-response"));
}

// The filter.

TEST(SnoopFilter, ALookUpTakesItsTimeAndLongerPastTheLimitOfSnoops) {
  Description system = caches_on_switch(1);
  Description::Traffic& reads = add_sharer(system, device_agent(0), 50);
  reads.config = {.requests = 50, .outstanding = 1};
  reads.cache = {};
  const double quick = run_clean(system).traffic[0].read_latency.mean;
  system.switches[0].config.cache.lookup = 102ns;
  EXPECT_NEAR(run_clean(system).traffic[0].read_latency.mean - quick, 100, 4);

  system = caches_on_switch(4);
  share_among_all(system, 500);
  EXPECT_EQ(figure(run_clean(system).switches[0], "hosts.cpu.cache.snoop_filter.busy_lookups"), 0);
  system.switches[0].config.cache.busy_snoops = 2;
  EXPECT_GT(figure(run_clean(system).switches[0], "hosts.cpu.cache.snoop_filter.busy_lookups"), 0);
}

/// `pack` makes one flit. Only the snoop has a credit at first.
template <typename Packer, typename Pack>
void expect_snoop_behind_go(Packer packer, const Pack& pack) {
  packer.add_credits(wire::kCacheReq, 1);
  packer.push(make_go(wire::Mesi::kExclusive, 0));
  packer.push(make_snoop(wire::Snoop::kInv, Hpa{}, 0));
  packer.push(make_go(wire::Mesi::kExclusive, 1));
  EXPECT_FALSE(packer.has_flit());
  packer.add_credits(wire::kCacheRsp, 1);
  pack(packer);
  EXPECT_EQ(packer.credits(wire::kCacheReq), 1);
  pack(packer);
  EXPECT_EQ(packer.credits(wire::kCacheReq), 0) << "a later GO holds up no snoop";
}

TEST(GoOrdering, ASnoopLeavesInAFlitAfterThatOfTheGoAheadOfIt) {
  wire::Payload flit68;
  expect_snoop_behind_go(cachemem::Packer{Direction::kDown, true},
                         [&](auto& packer) { packer.pack(0, flit68); });
  wire::Flit256 flit256;
  expect_snoop_behind_go(cachemem::Packer256{Direction::kDown, wire::Layout256::kStandard, true},
                         [&](auto& packer) { packer.pack(flit256); });
}

TEST(GoOrdering, HoldsWhenCreditsAndQueuesAreScarce) {
  for (const phy::FlitFormat flit : {k68, k256}) {
    Description system = caches_on_switch(3);
    system.switches[0].config.egress_queue = 1;
    for (std::size_t i = 1; i < system.links.size(); ++i) {
      offer(system.links[i], flit);
      system.links[i].usp.config.credits = 1;
    }
    share_among_all(system, 1500);
    for (Description::Traffic& source : system.traffic) source.config.outstanding = 32;
    run_clean(system);
  }
}

// Memory in devices.

/// Device 0 has the region, and the CPU and each cache use it.
Description sharing_a_region(unsigned type, device::Bias bias) {
  Description system = caches_on_switch(3);
  system.devices[0].config.type = type;
  system.devices[0].config.cache.bias = bias;
  system.regions = {{.name = "local", .targets = {{0}}}};
  share_among_all(system, 2000);
  if (type == 3) system.traffic.erase(system.traffic.begin() + 1);
  for (Description::Traffic& source : system.traffic) source.region = 0;
  return system;
}

TEST(Bias, LinesFlipBothWaysAndStayCoherent) {
  const Results::Device owner = run_clean(sharing_a_region(2, device::Bias::kDevice)).devices[0];
  EXPECT_GT(figure(owner, "bias.flips_to_host"), 100);
  EXPECT_GT(figure(owner, "bias.flips_to_device"), 100);
  EXPECT_GT(figure(owner, "bias.local_requests"), 0);
}

TEST(Bias, InHostBiasEveryMissGoesThroughTheHost) {
  const Results::Device owner = run_clean(sharing_a_region(2, device::Bias::kHost)).devices[0];
  EXPECT_EQ(figure(owner, "bias.local_requests"), 0);
  EXPECT_GT(figure(owner, "bias.forwarded_requests"), 1000);
}

TEST(Bias, InDeviceBiasTheHostHearsNothing) {
  Description system = sharing_a_region(2, device::Bias::kDevice);
  system.traffic = {system.traffic[1]};
  const Results results = run_clean(system);
  EXPECT_EQ(figure(results.switches[0], "hosts.cpu.cache.messages"), 0);
  EXPECT_GT(results.devices[0].writes, 0);
}

TEST(HomeMemory, CachesShareAType3Region) {
  EXPECT_GT(run_clean(sharing_a_region(3, {})).devices[0].writes, 0);
}

TEST(Poison, ReachesWhoeverLoadsTheLineAndIsNeverTakenForData) {
  for (const unsigned type : {2U, 3U}) {
    Description system = sharing_a_region(type, device::Bias::kDevice);
    system.traffic.back().cache.poison_every = 5;
    const Results results = Simulation{system}.run();
    EXPECT_TRUE(results.violations.empty());
    for (const Results::Traffic& source : results.traffic) {
      EXPECT_GT(source.failed, 0);
      EXPECT_LT(source.failed, 400);
      EXPECT_EQ(source.data_errors, 0);
    }
  }
}

TEST(TaggedWriteback, PushesStayCoherentWithLoadsAndStoresThroughACascade) {
  Description system = caches_on_switch(1);
  system.switches.push_back({"lower"});
  join(system, {.kind = Kind::kSwitch, .port = 2}, {.kind = Kind::kSwitch, .part = 1});
  add_cache(system, {.kind = Kind::kSwitch, .part = 1, .port = 1}, k68);
  system.hosts[0].config.cache.tagged_writeback = true;
  for (Description::Switch& sw : system.switches) sw.config.cache.tagged_writeback = true;
  for (Description::Link& link : system.links) link.channel.ber = 1e-5;
  share_among_all(system, 2000);
  for (std::size_t i = 0; i < 2; ++i) {
    system.devices[i].config.cache.tagged_writeback = true;
    Description::Traffic& push = add_sharer(system, kCpu, 1000);
    push.to = device_agent(i);
    push.config.reads = 0;
    push.cache = {.write_as = traffic::WriteAs::kPush};
  }
  const Results results = run_clean(system);
  for (std::size_t i = 0; i < 2; ++i) {
    EXPECT_EQ(figure(results.switches[i], "hosts.cpu.cache.tagged_writeback.forwarded"), 1000);
    EXPECT_GT(figure(results.switches[i], "hosts.cpu.cache.tagged_writeback.snoops"), 0);
    EXPECT_GT(figure(results.devices[i], "tagged_writeback.cached"), 500);
  }
}

// Litmus tests. A store writes the next version of its line, so a version serves as a value.

/// A program of one processor, which waits for each operation before it makes the next.
class Thread final : private coherence::Issuer {
 public:
  using Then = std::function<void(std::uint64_t)>;

  explicit Thread(coherence::Processor& processor) : processor_{processor} {}

  void load(Hpa line, Then then, D2hReq as = D2hReq::kRdShared) { run({line, as}, std::move(then)); }
  void store(Hpa line, D2hReq as, Then then) { run({line, as, true}, std::move(then)); }
  void await(Hpa line, std::uint64_t value, const Then& then) {
    load(line, [this, line, value, then](std::uint64_t seen) {
      seen >= value ? then(seen) : await(line, value, then);
    });
  }

  unsigned failures = 0;

 private:
  void run(coherence::Operation operation, Then then) {
    then_ = std::move(then);
    operation.issuer = this;
    processor_.submit(operation);
  }
  void on_complete(const coherence::Operation& /*operation*/, const coherence::Outcome& outcome) override {
    if (outcome.failed) ++failures;
    std::exchange(then_, {})(outcome.version);
  }

  coherence::Processor& processor_;
  Then then_;
};

/// Three caches that are busy with other lines, so that the threads' lines are evicted at random times.
class Litmus {
 public:
  Litmus(sw::Coherency coherency, coherence::PlantedBug bug) : simulation_{describe(coherency, bug)} {
    while (simulation_.progress().phase < Simulation::Phase::kTraffic) simulation_.advance();
  }

  /// 0 is the CPU.
  coherence::Processor& processor(std::size_t index) {
    fabric::System& system = simulation_.system();
    return index == 0 ? system.hosts[0]->cache()->cpu() : system.devices[index - 1]->cache()->processor();
  }
  /// False if `done` was not set in time.
  bool run_until(const bool& done) {
    sim::Scheduler& scheduler = simulation_.system().scheduler;
    const Instant limit = scheduler.now() + 400us;
    while (!done && scheduler.now() < limit && scheduler.step()) {
    }
    return done;
  }

 private:
  static Description describe(sw::Coherency coherency, coherence::PlantedBug bug) {
    Description system = caches_on_switch(2);
    system.switches[0].config.cache = {.coherency = coherency, .filter_entries = 32};
    system.hosts[0].config.cache.bug = bug;
    system.hosts[0].config.cache.cpu.latency = 20ns;
    for (Description::Device& device : system.devices) device.config.cache.latency = 20ns;
    share_among_all(system, 1'000'000);
    for (Description::Traffic& source : system.traffic) source.config.outstanding = 1;
    return system;
  }

  Simulation simulation_;
};

constexpr Hpa kData{0x10000};
constexpr Hpa kFlag{0x20040};
constexpr Hpa kAck{0x30080};
constexpr std::uint64_t kRounds = 40;
constexpr std::array kStores{D2hReq::kRdOwn, D2hReq::kItoMWr, D2hReq::kRdOwn, D2hReq::kWoWrInvF,
                             D2hReq::kWrInv};

/// The writer stores data and then the flag, without pause. Returns how often the reader saw a flag ahead of
/// its data.
unsigned pass_messages(Litmus& litmus, std::size_t from, std::size_t to, D2hReq flag_as) {
  Thread writer{litmus.processor(from)};
  Thread reader{litmus.processor(to)};
  unsigned forbidden = 0;
  bool done = false;
  Thread::Then write = [&](std::uint64_t round) {
    if (round == kRounds) return;
    const D2hReq as = kStores[round % kStores.size()];
    writer.store(kData, as, [&, as](std::uint64_t) { writer.store(kFlag, as, write); });
  };
  std::function<void()> read = [&] {
    const auto on_flag = [&](std::uint64_t flag) {
      reader.load(kData, [&, flag](std::uint64_t data) {
        if (data < flag) ++forbidden;
        done = flag == kRounds;
        if (!done) read();
      });
    };
    reader.load(kFlag, on_flag, flag_as);
  };
  write(0);
  read();
  EXPECT_TRUE(litmus.run_until(done));
  return forbidden;
}

constexpr std::array kCoherencies{sw::Coherency::kHost, sw::Coherency::kSwitch};
constexpr std::array<std::pair<std::size_t, std::size_t>, 3> kPairs{{{0, 1}, {1, 0}, {1, 2}}};

TEST(LitmusTests, MessagePassingNeverShowsTheFlagAheadOfTheData) {
  for (const sw::Coherency coherency : kCoherencies) {
    for (const auto& [from, to] : kPairs) {
      Litmus litmus{coherency, {}};
      EXPECT_EQ(pass_messages(litmus, from, to, D2hReq::kRdShared), 0);
    }
  }
}

TEST(LitmusTests, MessagePassingFailsWithAPlantedBug) {
  Litmus litmus{sw::Coherency::kHost, coherence::PlantedBug::kSkipInvalidation};
  EXPECT_GT(pass_messages(litmus, 1, 2, D2hReq::kRdCurr), 0);
}

TEST(LitmusTests, AConsumerGetsEveryItemOnceAndInOrder) {
  for (const sw::Coherency coherency : kCoherencies) {
    for (const auto& [from, to] : kPairs) {
      Litmus litmus{coherency, {}};
      Thread producer{litmus.processor(from)};
      Thread consumer{litmus.processor(to)};
      bool done = false;
      Thread::Then produce = [&](std::uint64_t taken) {
        done = taken == kRounds;
        if (done) return;
        producer.store(kData, kStores[taken % kStores.size()], [&](std::uint64_t) {
          producer.store(kFlag, D2hReq::kRdOwn,
                         [&](std::uint64_t made) { producer.await(kAck, made, produce); });
        });
      };
      Thread::Then consume = [&](std::uint64_t taken) {
        consumer.await(kFlag, taken + 1, [&, taken](std::uint64_t) {
          consumer.load(kData, [&, taken](std::uint64_t item) {
            EXPECT_EQ(item, taken + 1);
            consumer.store(kAck, D2hReq::kRdOwn, consume);
          });
        });
      };
      produce(0);
      consume(0);
      EXPECT_TRUE(litmus.run_until(done));
    }
  }
}

TEST(GoErr, EveryKindOfRequestToNoMemoryFails) {
  for (const sw::Coherency coherency : kCoherencies) {
    Litmus litmus{coherency, {}};
    Thread thread{litmus.processor(1)};
    unsigned made = 0;
    for (const D2hReq as : {D2hReq::kRdCurr, D2hReq::kRdShared, D2hReq::kRdOwn, D2hReq::kItoMWr,
                            D2hReq::kWrInv, D2hReq::kWoWrInvF, D2hReq::kClFlush}) {
      bool done = false;
      thread.load(Hpa{host::kCoherentMemory}, [&](std::uint64_t) { done = true; }, as);
      ASSERT_TRUE(litmus.run_until(done));
      EXPECT_EQ(thread.failures, ++made);
    }
  }
}

// Bandwidth of one x16 link.

/// Between the first and the second third of a run, when the link is full and the cache is too.
double gb_per_s(phy::FlitFormat flit, phy::Rate rate, bool writes) {
  constexpr std::uint64_t kRequests = 90'000;
  Description system{.hosts = {{"cpu"}}};
  add_cache(system, {});
  offer(system.links[0], flit, rate);
  system.devices[0].config.cache.size = 1024 * kLineBytes;
  Description::Traffic& source = add_sharer(system, device_agent(0), kRequests);
  source.config = {.pattern = traffic::Pattern::kSequential,
                   .requests = kRequests,
                   .reads = writes ? 0U : 1U,
                   .writes = writes ? 1U : 0U,
                   .outstanding = 512};
  source.cache = {.read_as = traffic::ReadAs::kRdCurr};
  Simulation simulation{system};
  while (simulation.progress().phase < Simulation::Phase::kTraffic) simulation.advance();
  fabric::System& running = simulation.system();
  const auto reach = [&](std::uint64_t answered) {
    while (running.stats[0].answered() < answered && running.scheduler.step()) {
    }
    return std::pair{running.stats[0].answered(), running.scheduler.now()};
  };
  const auto [first, from] = reach(kRequests / 3);
  const auto [last, to] = reach(2 * kRequests / 3);
  EXPECT_TRUE(simulation.run().ok);
  const double measured = static_cast<double>((last - first) * kLineBytes) / nanoseconds(to - from);
  fmt::print("{} {}: {:.2f} GB/s\n", name(flit), writes ? "writes" : "reads", measured);
  return measured;
}

TEST(CacheBandwidth, Of68BFlitsIsWithinOnePercentOfThePublishedFigures) {
  EXPECT_NEAR(gb_per_s(k68, phy::Rate::k32, false), 56.6, 0.566);
  EXPECT_NEAR(gb_per_s(k68, phy::Rate::k32, true), 40.1, 0.401);
}

TEST(CacheBandwidth, OfLatencyOptimizedFlitsIsWithinOnePercentOfThePublishedFigure) {
  EXPECT_NEAR(gb_per_s(k256LatencyOptimized, phy::Rate::k64, false), 104, 1.04);
}

/// The published 112 GB/s leaves no G slot for data headers. With them, a flit holds 59/17 lines at most.
TEST(CacheBandwidth, OfStandard256BFlitsIsWithinOnePercentOfWhatTheirSlotsHold) {
  constexpr double kCeiling = 59.0 / 17 * 64 / 2;
  const double measured = gb_per_s(k256, phy::Rate::k64, false);
  EXPECT_LT(measured, kCeiling);
  EXPECT_GT(measured, 0.99 * kCeiling);
}

}  // namespace
}  // namespace flitlab::testing
