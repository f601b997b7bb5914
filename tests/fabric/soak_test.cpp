// Each soak has a short form, which always runs, and a long one for `./dev soak`.

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <cmath>

#include "fabric/builder.h"
#include "fabric/simulation.h"
#include "fabric/system.h"

namespace flitlab::fabric {
namespace {

using namespace std::chrono_literals;
using enum phy::FlitFormat;

void expect_share(const char* what, std::uint64_t count, std::uint64_t flits, double chance) {
  const double expected = static_cast<double>(flits) * chance;
  const double deviation = std::sqrt(expected * (1 - chance));
  fmt::print("{}: {} of {} flits; expected {:.0f} +- {:.0f}\n", what, count, flits, expected, deviation);
  EXPECT_NEAR(static_cast<double>(count), expected, 4 * deviation) << what;
}

/// The arithmetic is that of docs/flit-mode.md.
void soak_fec(std::uint64_t requests) {
  constexpr double kBer = 1e-5;
  Description system =
      testing::direct({.requests = requests, .reads = 1, .writes = 1, .footprint = 1U << 16U});
  testing::offer(system.links[0], k256, phy::Rate::k64);
  system.links[0].channel.ber = kBer;
  const Results results = Simulation{std::move(system)}.run();
  EXPECT_TRUE(results.ok);

  const double good = std::pow(1 - kBer, 8);
  const auto mendable = [&](double bytes) { return std::pow(good, bytes - 1) * (good + bytes * (1 - good)); };
  const double valid = mendable(86) * mendable(85) * mendable(85);
  const Results::Link& link = results.links[0];
  expect_share("corrected", link.fec_corrected, link.flits_256b, valid - std::pow(good, 256));
  expect_share("uncorrectable", link.crc_errors, link.flits_256b, 1 - valid);
  EXPECT_GT(link.replays, 0);
}

TEST(Soak, FecCorrectsItsShareAndReplayTheRest) { soak_fec(400'000); }
TEST(DISABLED_LongSoak, FecCorrectsItsShareAndReplayTheRest) { soak_fec(10'000'000); }

/// Sends either end of a link to Recovery at random times.
class Heckler {
 public:
  explicit Heckler(System& system)
      : link_{system.links[0]}, timer_{system.scheduler, this, sim::calls<&Heckler::strike>} {
    strike();
  }

 private:
  void strike() {
    (random_.below(2) == 0 ? link_.dsp : link_.usp)->phy().request_recovery("a test");
    timer_.set(timer_.now() + random_.below(20'000) * Duration{1ns});
  }

  const System::Link& link_;
  Random random_{5};
  sim::Timer timer_;
};

/// A request that is lost fails, one that is duplicated is a violation, and a stale one reads wrong data.
void soak_l1(phy::FlitFormat flit, std::uint64_t wakes) {
  const std::uint64_t requests = 3 * wakes;
  Description system = testing::direct({.requests = requests,
                                        .reads = 1,
                                        .writes = 1,
                                        .footprint = 1U << 10U,
                                        .burst = 2,
                                        .burst_period = 1us,
                                        .burst_jitter = 12us});
  Description::Link& link = system.links[0];
  testing::offer(link, flit);
  link.dsp.config.power = link.usp.config.power = {.policy = power::Config::Policy::kIdle, .idle = 100ns};
  link.dsp.offer.l1_exit_latency = link.usp.offer.l1_exit_latency = 200ns;
  link.channel.ber = 1e-6;
  Simulation simulation{std::move(system)};
  while (simulation.progress().phase < Simulation::Phase::kTraffic) simulation.advance();
  const Heckler heckler{simulation.system()};
  const Results results = simulation.run();

  const Results::Link& seen = results.links[0];
  fmt::print("{}: {} exits from L1, and {} other Recoveries\n", name(flit), seen.power.wakes,
             seen.recoveries - seen.power.wakes);
  EXPECT_TRUE(results.ok);
  EXPECT_EQ(results.devices[0].reads + results.devices[0].writes, requests);
  EXPECT_GE(seen.power.wakes, wakes);
  EXPECT_GE(seen.recoveries - seen.power.wakes, wakes / 10);
}

TEST(Soak, L1AndRecoveriesLoseNothing) {
  for (const phy::FlitFormat flit : {k68, k256, k256LatencyOptimized}) soak_l1(flit, 5000);
}
TEST(DISABLED_LongSoak, L1AndRecoveriesLoseNothing) {
  for (const phy::FlitFormat flit : {k68, k256, k256LatencyOptimized}) soak_l1(flit, 1'000'000);
}

}  // namespace
}  // namespace flitlab::fabric
