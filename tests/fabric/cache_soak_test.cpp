// Random sharing among a host and four caches. The long form is for `./dev soak`.

#include <array>

#include "fabric/cache_builder.h"

namespace flitlab::testing {
namespace {

using coherence::PlantedBug;
using fabric::Results;

struct Mode {
  const char* name;
  sw::Coherency coherency;
  sw::FilterProtocol protocol;
};
constexpr std::array kModes{Mode{"host", sw::Coherency::kHost, sw::FilterProtocol::kMesi},
                            Mode{"switch, MESI", sw::Coherency::kSwitch, sw::FilterProtocol::kMesi},
                            Mode{"switch, MOESI", sw::Coherency::kSwitch, sw::FilterProtocol::kMoesi}};

/// The filter holds less than the footprint, and the caches differ in their links and in how they evict.
Description sharing(const Mode& mode, std::uint64_t operations, double ber = 3e-5) {
  Description system = caches_on_switch(4);
  system.switches[0].config.cache = {
      .coherency = mode.coherency, .protocol = mode.protocol, .filter_entries = 64};
  system.devices[1].config.cache.clean_eviction = coherence::CleanEviction::kWithData;
  system.devices[2].config.cache.clean_eviction = coherence::CleanEviction::kSilent;
  offer(system.links[3], phy::FlitFormat::k256LatencyOptimized);
  offer(system.links[4], phy::FlitFormat::k68);
  for (Description::Link& link : system.links) link.channel.ber = ber;
  share_among_all(system, operations / 5);
  return system;
}

void soak(std::uint64_t operations, double ber) {
  for (const Mode& mode : kModes) {
    SCOPED_TRACE(mode.name);
    const Results results = run_clean(sharing(mode, operations, ber));
    std::uint64_t done = 0;
    std::uint64_t replays = 0;
    std::uint64_t bogus = 0;
    for (const Results::Traffic& source : results.traffic) done += source.reads + source.writes;
    for (const Results::Link& link : results.links) replays += link.replays;
    for (const Results::Device& device : results.devices) bogus += figure(device, "cache.bogus_evictions");
    fmt::print("{}: {} operations, {} replays, {} evictions with Bogus data\n", mode.name, done, replays,
               bogus);
    EXPECT_EQ(done, operations);
    EXPECT_GT(replays, 0);
    EXPECT_GT(bogus, 0);
    EXPECT_GT(figure(results.switches[0], "hosts.cpu.cache.snoop_filter.evictions"), 0);
    if (mode.coherency == sw::Coherency::kHost) continue;
    EXPECT_EQ(figure(results.switches[0], "hosts.cpu.cache.owned_grants") > 0,
              mode.protocol == sw::FilterProtocol::kMoesi);
  }
}

TEST(CacheSoak, RandomSharingKeepsSingleWriterAndLatestValue) { soak(25'000, 3e-5); }
TEST(DISABLED_LongSoak, RandomSharingKeepsSingleWriterAndLatestValue) { soak(10'000'000, 1e-6); }

Results run_with(const Mode& mode, PlantedBug bug) {
  Description system = sharing(mode, 4000);
  (mode.coherency == sw::Coherency::kHost ? system.hosts[0].config.cache.bug
                                          : system.switches[0].config.cache.bug) = bug;
  return fabric::Simulation{std::move(system)}.run();
}

bool has_wrong_data(const Results& results) {
  return std::ranges::any_of(results.traffic, [](const auto& source) { return source.data_errors > 0; });
}

bool saw_two_writers(const Results& results, std::string_view witness) {
  return std::ranges::any_of(results.violations, [&](const Results::Violation& violation) {
    return violation.rule == "cache.single-writer" && violation.message.find(witness) != std::string::npos;
  });
}

TEST(CacheSoak, AHomeThatSkipsInvalidationsIsCaughtByCachesFilterAndData) {
  for (const Mode& mode : kModes) {
    const Results results = run_with(mode, PlantedBug::kSkipInvalidation);
    EXPECT_TRUE(saw_two_writers(results, "by acc")) << mode.name;
    EXPECT_EQ(saw_two_writers(results, "by sw"), mode.coherency == sw::Coherency::kHost) << mode.name;
    EXPECT_TRUE(has_wrong_data(results)) << mode.name;
  }
}

TEST(CacheSoak, AHomeThatLosesWriteBacksIsCaughtByTheData) {
  for (const Mode& mode : kModes) {
    const Results results = run_with(mode, PlantedBug::kLoseWriteBack);
    EXPECT_TRUE(has_wrong_data(results)) << mode.name;
    EXPECT_FALSE(results.ok);
  }
}

}  // namespace
}  // namespace flitlab::testing
