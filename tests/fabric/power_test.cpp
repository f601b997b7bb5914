#include <gmock/gmock.h>

#include "fabric/builder.h"
#include "fabric/simulation.h"

namespace flitlab::fabric {
namespace {

using namespace std::chrono_literals;
using enum power::Config::Policy;
using enum power::WireState;
using ::testing::Contains;
using ::testing::HasSubstr;

/// One request every 100 us.
const traffic::Config kSparse{.requests = 101, .burst = 1, .burst_period = 100us};

class Power : public ::testing::TestWithParam<phy::FlitFormat> {
 protected:
  static Results run(const traffic::Config& traffic, const power::Config& config,
                     const fault::Plan& faults = {}) {
    Description system = testing::direct(traffic);
    testing::offer(system.links[0], GetParam());
    system.links[0].dsp.config.power = system.links[0].usp.config.power = config;
    system.links[0].channel.faults = faults;
    return Simulation{std::move(system)}.run();
  }
};
INSTANTIATE_TEST_SUITE_P(Formats, Power, ::testing::Values(phy::FlitFormat::k68, phy::FlitFormat::k256));

double microseconds_in(const power::Usage& usage, power::WireState state) {
  return nanoseconds(usage.residency[raw(state)]) / 1000;
}

TEST_P(Power, ALinkThatNeverSleepsDrawsItsLanesAtBothEnds) {
  const power::Usage usage = run(kSparse, {.l0_watts = 0.25}).links[0].power;
  EXPECT_NEAR(usage.mean_watts(), 2 * 16 * 0.25, 1e-9);
  EXPECT_EQ(usage.wakes + usage.waits, 0);
}

TEST_P(Power, TheIdleTimerSleepsInEachGapAndEachRequestPaysTheWake) {
  const Results results = run(kSparse, {.policy = kIdle, .idle = 10us, .l0_watts = 1, .l1_watts = 0.1});
  const power::Usage& usage = results.links[0].power;
  EXPECT_TRUE(results.ok);
  EXPECT_EQ(usage.wakes, 100);
  EXPECT_EQ(usage.waits, 100);
  EXPECT_NEAR(microseconds_in(usage, kL0), 100 * 10.8, 100 * 0.8);  // An EIOS waits for the place of a SKP.
  EXPECT_GT(usage.mean_wait(), phy::Offer{}.l1_exit_latency);
  const double awake = run(kSparse, {}).traffic[0].read_latency.p50;
  EXPECT_NEAR(results.traffic[0].read_latency.p50, awake + nanoseconds(usage.mean_wait()), 100);
  // The two ends change state up to an exit latency apart.
  const double at_the_host =
      microseconds_in(usage, kL0) + microseconds_in(usage, kRecovery) + 0.1 * microseconds_in(usage, kL1);
  EXPECT_NEAR(usage.joules * 1e6, 2 * 16 * at_the_host, 100 * 16 * 2.5);
}

TEST_P(Power, HysteresisStopsThrashing) {
  const traffic::Config frequent{.requests = 500, .burst = 1, .burst_period = 8us};
  EXPECT_GT(run(frequent, {.policy = kIdle, .idle = 1us}).links[0].power.wakes, 450);
  EXPECT_LT(run(frequent, {.policy = kIdle, .idle = 1us, .break_even = 20us}).links[0].power.wakes, 5);
}

TEST_P(Power, PredictionWakesAheadOfAllButTheFirstBursts) {
  const power::Usage usage = run(kSparse, {.policy = kPredict}).links[0].power;
  EXPECT_GE(usage.wakes, 100);
  EXPECT_LE(usage.waits, 5) << "it has to learn the period, and the longest exit";
  EXPECT_GT(microseconds_in(usage, kL1), 100 * 85);
}

TEST_P(Power, ATlpWakesALinkThatFellAsleepWhileAnotherTrained) {
  Description system = testing::switched({.requests = 10});
  testing::offer(system.links[0], GetParam());
  system.links[0].dsp.config.power = system.links[0].usp.config.power = {.policy = kIdle};
  system.links[1].dsp.offer.equalization_time = 3ms;
  system.links[2].dsp.config.power = system.links[2].usp.config.power = {.policy = kIdle, .idle = 50ns};
  EXPECT_TRUE(Simulation{std::move(system)}.run().ok);
}

TEST_P(Power, EveryMessageOfABurstCountsItsOwnWait) {
  const Results results =
      run({.requests = 30, .burst = 10, .burst_period = 100us}, {.policy = kIdle, .idle = 10us});
  EXPECT_EQ(results.links[0].power.waits, 20);
}

fault::Fault request_at(Duration at, wire::VlsmState state) {
  return {.kind = fault::Kind::kRequest, .trigger = {.at = at, .after_traffic_starts = true}, .state = state};
}

TEST_P(Power, AScriptedStateOutlastsAllButTraffic) {
  using State = wire::VlsmState;
  const auto residency = [](power::WireState state, const fault::Plan& faults) {
    return microseconds_in(run({.requests = 2, .burst = 1, .burst_period = 500us}, {}, faults).links[0].power,
                           state);
  };
  EXPECT_GT(residency(kL1, {request_at(10us, State::kRetrain), request_at(11us, State::kL1_0)}), 470);
  EXPECT_GT(residency(kL1, {request_at(10us, State::kL1_0), request_at(50us, State::kL1_0)}), 470);
  EXPECT_GT(residency(kL2, {request_at(10us, State::kL1_0), request_at(50us, State::kL2)}), 420);
}

TEST_P(Power, AFaultThatChangesNothingIsReported) {
  const fault::Plan faults{
      {.kind = fault::Kind::kViral},
      {.kind = fault::Kind::kRequest, .state = wire::VlsmState::kRetrain},
      {.kind = fault::Kind::kDropAlmp, .trigger = {.at = 1us, .after_traffic_starts = true}}};
  EXPECT_THAT(run(kSparse, {}, faults).links[0].why, Contains(HasSubstr("a fault had no effect")).Times(3));
}

TEST_P(Power, EachDeepStateTakesTheLinkDownAndItTrainsAgain) {
  using State = wire::VlsmState;
  for (const State state : {State::kL2, State::kLinkReset, State::kLinkError}) {
    const Results results =
        run({.requests = 2, .burst = 1, .burst_period = 200ms}, {}, {request_at(5us, state)});
    EXPECT_TRUE(results.links[0].outcome) << name(state);
    EXPECT_THAT(results.problems, Contains(HasSubstr("link down0 went down"))) << name(state);
    EXPECT_EQ(microseconds_in(results.links[0].power, kL2) > 199'000, state == State::kL2);
  }
}

}  // namespace
}  // namespace flitlab::fabric
