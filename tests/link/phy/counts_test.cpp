// Each count and timeout at its boundary: one short does not suffice, and the count does.

#include <gtest/gtest.h>

#include <algorithm>
#include <vector>

#include "link/phy/ltssm.h"
#include "link/phy/registers.h"

namespace flitlab::phy {
namespace {

using namespace std::chrono_literals;
using wire::Signal;

constexpr Duration kTick{1};

/// One LTSSM, fed by hand.
struct Port {
  Ltssm ltssm;
  Instant now;
  Signal output;
  Signal last_sets;
  Signal last_data;

  /// Stops at the first transition.
  std::optional<Transition> run_until(Instant end) {
    for (;;) {
      const auto transition = ltssm.poll_transition(now);
      if (const auto sent = ltssm.poll_transmit()) output = sent->signal;
      if (output.kind == Signal::Kind::kDataStream) last_data = output;
      if (decode_training_set(output.sets[0], coding(output.rate))) last_sets = output;
      if (transition || now == end) return transition;
      now = std::min(end, ltssm.poll_timeout());
    }
  }
  std::optional<Transition> run_for(Duration span) { return run_until(now + span); }
};

/// A port just after it entered a state, before it has heard anything there, and the signal that later
/// moved it on.
struct Scene {
  Port port;
  Signal cue;
};

/// Trains two LTSSMs against each other, each hearing the other's output at once, and copies them as they go.
std::vector<Scene> rehearse(Role role, const Offer& offer = {}) {
  std::array ports{Port{{Registers{Role::kRootPort, 0, offer}.settings(), {}}},
                   Port{{Registers{Role::kEndpoint, 0, offer}.settings(), {}}}};
  const std::size_t star = is_downstream(role) ? 0 : 1;
  for (Port& port : ports) port.ltssm.handle_receivers(0xFFFF);
  std::vector<Scene> scenes{{ports[star], {}}};
  for (Instant now; now != kNever;) {
    for (bool moved = true; moved;) {
      moved = false;
      for (std::size_t i = 0; i < 2; ++i) {
        ports[i].now = now;
        const Signal before = ports[i].output;
        const bool transition = ports[i].run_until(now).has_value();
        moved |= transition || ports[i].output != before;
        if (transition && i == star) {
          // The partner may have finished first, and moved on to idle data.
          const State left = scenes.back().port.ltssm.state();
          const bool idle = left == State::kConfigurationIdle || left == State::kRecoveryIdle;
          scenes.back().cue = idle ? ports[1 - i].last_data : ports[1 - i].last_sets;
          scenes.push_back({ports[i], {}});
          scenes.back().port.ltssm.handle_signal({}, now);
        }
      }
      for (std::size_t i = 0; i < 2; ++i) ports[i].ltssm.handle_signal(ports[1 - i].output, now);
    }
    now = std::min(ports[0].ltssm.poll_timeout(), ports[1].ltssm.poll_timeout());
  }
  EXPECT_TRUE(ports[star].ltssm.at_full_speed());
  return scenes;
}

struct Count {
  Role role;
  State state;
  unsigned visit;  ///< Which stay in that state, from 0.
  unsigned received;
  unsigned sent;  ///< After the first was received.
  Duration timeout;
};

Scene find(const std::vector<Scene>& scenes, State state, unsigned visit) {
  for (const Scene& scene : scenes) {
    if (scene.port.ltssm.state() == state && visit-- == 0) return scene;
  }
  ADD_FAILURE() << name(state) << " was not visited";
  return scenes.front();
}

/// The port hears its cue `count` times, on the boundaries of what it sends itself, and then nothing. Returns
/// how many periods after the cue began it left the state, if that was before any timeout.
std::optional<std::int64_t> leaves_after(Scene scene, unsigned count) {
  Port& port = scene.port;
  const Duration unit = period(scene.cue);
  const Instant start = port.ltssm.sending_since() + 2000 * unit;
  EXPECT_FALSE(port.run_until(start));
  port.ltssm.handle_signal(scene.cue, start);
  auto transition = port.run_until(start + count * unit);
  if (!transition) {
    port.ltssm.handle_signal({}, port.now);
    transition = port.run_for(500us);
  }
  return transition ? std::optional{(port.now - start) / unit} : std::nullopt;
}

constexpr Role kDsp = Role::kRootPort;
constexpr Role kUsp = Role::kEndpoint;

// PCIe 6.2 §4.2.7, and CXL 3.1 §6.5 for NULL flits.
constexpr auto kCounts = std::to_array<Count>({
    {kDsp, State::kPollingActive, 0, 8, 0, 24ms},
    {kDsp, State::kPollingConfiguration, 0, 8, 16, 48ms},
    {kDsp, State::kLinkwidthStart, 0, 2, 0, 24ms},
    {kUsp, State::kLinkwidthStart, 0, 2, 0, 24ms},
    {kUsp, State::kLinkwidthAccept, 0, 2, 0, 2ms},
    {kDsp, State::kLanenumWait, 0, 2, 0, 2ms},
    {kUsp, State::kLanenumWait, 0, 2, 0, 2ms},
    {kDsp, State::kLanenumAccept, 0, 2, 0, 2ms},
    {kUsp, State::kLanenumAccept, 0, 2, 0, 2ms},
    {kDsp, State::kConfigurationComplete, 0, 8, 16, 2ms},
    {kUsp, State::kConfigurationComplete, 0, 8, 16, 2ms},
    {kDsp, State::kConfigurationIdle, 0, 8, 16, 2ms},
    {kDsp, State::kRcvrLock, 0, 8, 0, 24ms},
    {kDsp, State::kRcvrCfg, 0, 8, 32, 48ms},
    {kUsp, State::kEqualization0, 0, 2, 0, 12ms},
    {kUsp, State::kEqualization1, 0, 2, 0, 12ms},
    {kUsp, State::kEqualization3, 0, 2, 0, 32ms},
    {kDsp, State::kEqualization1, 0, 2, 0, 24ms},
    {kDsp, State::kEqualization2, 0, 2, 0, 32ms},
    {kDsp, State::kRcvrCfg, 1, 8, 16, 48ms},
    {kDsp, State::kRecoveryIdle, 0, 4, 8, 2ms},
    {kDsp, State::kRcvrCfg, 2, 8, 128, 48ms},
});

TEST(Counts, OneSetShortDoesNotSufficeAndTheCountDoes) {
  for (const Count& count : kCounts) {
    SCOPED_TRACE(name(count.state));
    const Scene scene = find(rehearse(count.role), count.state, count.visit);
    EXPECT_EQ(leaves_after(scene, count.received - 1), std::nullopt);
    EXPECT_EQ(leaves_after(scene, count.received), std::max(count.received, count.sent + 1));
  }
}

TEST(Counts, AStateTimesOutOnTimeAndNotBefore) {
  for (const Count& count : kCounts) {
    SCOPED_TRACE(name(count.state));
    Port port = find(rehearse(count.role), count.state, count.visit).port;
    // Not silence, from which Recovery.RcvrCfg would infer electrical idle.
    port.ltssm.handle_signal(
        {.kind = Signal::Kind::kOrderedSets, .rate = port.ltssm.outcome().rate, .lanes = 0xFFFF}, port.now);
    EXPECT_FALSE(port.run_for(count.timeout - kTick));
    EXPECT_EQ(port.run_for(kTick).value().timeout, count.timeout);
  }
}

TEST(Counts, PollingActiveSends1024Ts1HoweverSoonItIsAnswered) {
  Scene scene = find(rehearse(kDsp), State::kPollingActive, 0);
  scene.port.ltssm.handle_signal(scene.cue, scene.port.now);
  EXPECT_FALSE(scene.port.run_for(1024 * 64ns - kTick));
  EXPECT_TRUE(scene.port.run_for(kTick));
}

TEST(Counts, ABadSetRestartsTheCount) {
  Scene scene = find(rehearse(kDsp), State::kConfigurationComplete, 0);
  Port& port = scene.port;
  Signal bad = scene.cue;
  bad.sets[9][15] ^= 1U;
  for (int round = 0; round < 10; ++round) {
    port.ltssm.handle_signal(scene.cue, port.now);
    EXPECT_FALSE(port.run_for(7 * 64ns));
    port.ltssm.handle_signal(bad, port.now);
    EXPECT_FALSE(port.run_for(64ns));
  }
  port.ltssm.handle_signal(scene.cue, port.now);
  EXPECT_EQ(port.run_for(8 * 64ns).value().to, State::kConfigurationIdle);
}

TEST(Counts, FlitModeNeedsTwoIdleFlitsAndSendsFourOrAt64Eight) {
  const auto scenes = rehearse(kDsp, {.rate = Rate::k64, .flit = FlitFormat::k256});
  EXPECT_EQ(leaves_after(find(scenes, State::kRecoveryIdle, 0), 1), std::nullopt);
  EXPECT_EQ(leaves_after(find(scenes, State::kRecoveryIdle, 0), 2), 5);
  EXPECT_EQ(leaves_after(find(scenes, State::kRecoveryIdle, 3), 2), 9);
}

TEST(Counts, TheDownstreamPortWaits10UsForAnAnswerAndThenChoosesPcie) {
  Scene scene = find(rehearse(kDsp), State::kLanenumAccept, 0);
  // Back in Lanenum.Wait no answer had been latched.
  scene.port = find(rehearse(kDsp), State::kLanenumWait, 0).port;
  for (wire::OrderedSet& symbols : scene.cue.sets) {
    wire::TrainingSet set = decode_training_set(symbols, wire::Coding::k8b10b).value();
    set.modified = {.usage = wire::ModifiedFields::Usage::kAlternateProtocol};
    symbols = encode(set, wire::Coding::k8b10b);
  }
  Port& port = scene.port;
  port.ltssm.handle_signal(scene.cue, port.now);
  ASSERT_EQ(port.run_for(1us).value().to, State::kLanenumAccept);
  EXPECT_FALSE(port.run_for(10us - kTick));
  EXPECT_EQ(port.run_for(kTick).value().to, State::kConfigurationComplete);
  EXPECT_EQ(decode_training_set(port.output.sets[0], wire::Coding::k8b10b).value().modified.value().usage,
            wire::ModifiedFields::Usage::kPcie);
}

TEST(Ltssm, IsAValueWhoseCopyGoesItsOwnWay) {
  const Scene scene = find(rehearse(kDsp), State::kPollingActive, 0);
  Port copy = scene.port;
  EXPECT_TRUE(copy.ltssm == scene.port.ltssm);
  copy.run_for(24ms);
  EXPECT_FALSE(copy.ltssm == scene.port.ltssm);
}

}  // namespace
}  // namespace flitlab::phy
