#include <gmock/gmock.h>

#include <algorithm>

#include "link/phy/rig.h"
#include "wire/ordered_set.h"

namespace flitlab::phy {
namespace {

using namespace std::chrono_literals;
using events::LtssmState;
using fault::Fault;
using fault::Kind;
using fault::Subject;
using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

constexpr auto kFlexBus = regs::PortRegister::kFlexBusControlStatus;

Board with(const Fault& fault, Board board = {}) {
  board.channel.faults.push_back(fault);
  return board;
}

Instant first_entry(const Board& board, LtssmState state) {
  Rig rig{board};
  rig.settle();
  const auto found = std::ranges::find_if(
      rig.transitions, [state](const auto& step) { return step.port == PortId{0} && step.to == state; });
  return found == rig.transitions.end() ? kNever : found->at;
}

TEST(Fault, ACorruptOrDroppedSetCostsTimeOnlyIfItBreaksTheEightThatCount) {
  const auto delay = [](Kind kind, std::uint64_t nth, std::uint64_t count) {
    const Fault fault{.kind = kind,
                      .trigger = {.subject = Subject::kModifiedTs2, .nth = nth},
                      .way = Direction::kUp,
                      .count = count,
                      .lane = 4};
    return first_entry(with(fault), LtssmState::kConfigurationIdle) -
           first_entry({}, LtssmState::kConfigurationIdle);
  };
  for (const Kind kind : {Kind::kCorruptSet, Kind::kDropSet}) {
    EXPECT_EQ(delay(kind, 9, 100), 0ns);
    EXPECT_GT(delay(kind, 8, 100), 2ms);
    EXPECT_EQ(delay(kind, 3, 1), 0ns);
  }
}

TEST(Fault, ALaneThatDiesInL0NarrowsTheLinkWithoutNegotiatingAgain) {
  Rig rig{with({.kind = Kind::kKillLane, .trigger = {.at = 50ms}, .lane = 11})};
  const Outcome outcome = rig.settle().value();
  EXPECT_EQ(outcome.mode, Mode::kCxlVh);
  EXPECT_EQ(outcome.width, 8U);
  EXPECT_EQ(outcome.rate, Rate::k32);
  EXPECT_THAT(rig.host.calls, ElementsAre("l0", "recovery", "l0"));
  EXPECT_THAT(rig.why(), ElementsAre("x8, not x16: lane 11 is dead"));
  rig.send(rig.host, 2);
  EXPECT_EQ(rig.device.received.size(), 2U);
}

TEST(Fault, ARateCapInL0SlowsTheLinkWithoutNegotiatingAgain) {
  Rig rig{
      with({.kind = Kind::kCapRate, .trigger = {.subject = Subject::kFlit, .nth = 100}, .rate = Rate::k8})};
  rig.settle();
  rig.send(rig.device, 99);
  EXPECT_EQ(rig.dsp.outcome().value().rate, Rate::k32);
  rig.send(rig.device, 1);
  EXPECT_EQ(rig.dsp.outcome().value().rate, Rate::k8);
  EXPECT_THAT(rig.host.calls, ElementsAre("l0", "recovery", "l0"));
}

TEST(Fault, AWrongEchoIsLoggedAndSendsTheHostToDetect) {
  Rig rig{with({.kind = Kind::kWrongEcho, .bits = wire::flex::kMem})};
  EXPECT_FALSE(rig.settle());
  EXPECT_EQ(rig.dsp.read(kFlexBus) >> 16U, 1U << 12U);
  EXPECT_THAT(rig.violations, Contains("phy.echo-mismatch"));
  EXPECT_THAT(rig.why(), ElementsAre(HasSubstr("do not echo the enables"), HasSubstr("mem flipped")));
}

TEST(Fault, ALinkRecoversFromAFaultThatPasses) {
  Rig rig{with({.kind = Kind::kWrongEcho, .lasts = 13ms, .bits = wire::flex::kMem})};
  EXPECT_EQ(rig.settle().value().mode, Mode::kCxlVh);
  EXPECT_THAT(rig.why().at(0), HasSubstr("an earlier attempt failed"));
}

TEST(Fault, ASilentPartnerEndsInTheStateAndTimeoutThatWereWaiting) {
  Rig mute{with({.kind = Kind::kSilence})};
  EXPECT_FALSE(mute.settle());
  EXPECT_THAT(mute.why(),
              ElementsAre(HasSubstr("down after 4 attempts: cpu timed out in Polling.Active after 24 ms"),
                          "the cause: mem0 sends nothing"));
  EXPECT_LT(mute.steps, 200U);

  Rig late{with({.kind = Kind::kSilence, .trigger = {.subject = Subject::kTs2, .nth = 3}})};
  EXPECT_FALSE(late.settle());
  EXPECT_THAT(late.why().at(0), HasSubstr("timed out in"));
}

TEST(Fault, ARetimerThatSetsBypassMakesTheHostEnableWhatTheDeviceNeverOffered) {
  Rig rig{with({.kind = Kind::kRetimerSetsBit, .bits = wire::flex::kSyncBypass},
               {.usp = {.sync_header_bypass = false}, .channel = {.retimers = {{}}}})};
  EXPECT_FALSE(rig.settle());
  EXPECT_THAT(rig.violations, Contains("phy.enable-not-offered"));
  EXPECT_THAT(rig.why(), Contains(HasSubstr("a retimer sets sync_bypass")));
}

TEST(Fault, AChangeInTheNumberOfRetimersCostsARetrainingAndBypass) {
  Rig rig{with({.kind = Kind::kRetimerSetsBit, .bits = fault::kTwoRetimersPresent},
               {.channel = {.retimers = {{}}}})};
  EXPECT_FALSE(rig.settle().value().sync_header_bypass);
  EXPECT_EQ((rig.dsp.read(kFlexBus) >> 27U) & 1U, 1U);
  EXPECT_THAT(rig.violations, ElementsAre("phy.retimer-sets-bit", "phy.retimer-mismatch"));
}

TEST(Fault, SurpriseRemovalTakesTheLinkDownAndAHotAddBringsItBack) {
  const Board removed = with({.kind = Kind::kRemove, .trigger = {.at = 50ms}});
  Rig rig{removed};
  EXPECT_FALSE(rig.settle());
  EXPECT_THAT(rig.host.calls, ElementsAre("l0", "recovery", "down"));
  EXPECT_THAT(rig.why(), Contains("the cause: mem0 was removed"));

  Rig back{with({.kind = Kind::kHotAdd, .trigger = {.at = 1s}}, removed)};
  EXPECT_EQ(back.settle().value().mode, Mode::kCxlVh);
}

TEST(Fault, LinkDisableHoldsTheLinkDownWhileItLasts) {
  Rig held{with({.kind = Kind::kLinkDisable, .trigger = {.at = 50ms}})};
  EXPECT_FALSE(held.settle());
  EXPECT_THAT(held.why(), ElementsAre("down: cpu has Link Disable set"));

  Rig freed{with({.kind = Kind::kLinkDisable, .trigger = {.at = 50ms}, .lasts = 5ms})};
  EXPECT_TRUE(freed.settle());
  EXPECT_THAT(freed.why(), ElementsAre(HasSubstr("up after a fault: software sets Link Disable for 5 ms")));
}

TEST(Fault, ATargetRateSlowsTheLinkThroughRecovery) {
  Rig rig{with({.kind = Kind::kTargetRate, .trigger = {.at = 50ms}, .rate = Rate::k16})};
  EXPECT_EQ(rig.settle().value().rate, Rate::k16);
  EXPECT_THAT(rig.host.calls, ElementsAre("l0", "recovery", "l0"));
}

TEST(Why, NamesAFaultThatHasPassedOrNeverCame) {
  Rig passed{with({.kind = Kind::kKillLane, .lasts = 30ms, .lane = 9})};
  passed.settle();
  EXPECT_THAT(passed.why(), ElementsAre("x8, not x16: lane 9 dies for 30 ms"));

  Rig spared{with({.kind = Kind::kSilence, .trigger = {.subject = Subject::kModifiedTs2, .nth = 1000}})};
  spared.settle();
  EXPECT_THAT(spared.why(), ElementsAre("a fault never fired: nothing is sent upstream"));
}

TEST(Why, DoesNotBlameAnEmptySlotForWhatCameAfterTheHotAdd) {
  Rig rig{with({.kind = Kind::kHotAdd, .trigger = {.at = 1s}}, {.channel = {.max_rate = Rate::k5}})};
  EXPECT_FALSE(rig.settle());
  EXPECT_THAT(rig.why().at(0), HasSubstr("cannot reach 8 GT/s"));
}

TEST(HotAdd, OfACxl11DeviceIsRefusedUntilSoftwareAllowsIt) {
  const Board board = with({.kind = Kind::kHotAdd, .trigger = {.at = 1s}}, {.usp = {.vh = false}});
  Rig rig{board};
  EXPECT_EQ(rig.settle().value().mode, Mode::kPcie);
  EXPECT_THAT(rig.why(), ElementsAre(HasSubstr("Disable_RCD_Training is set")));
  rig.dsp.write(kFlexBus, rig.dsp.read(kFlexBus) & ~0x80U, 0xFFFF);
  rig.dsp.request(Directive::kHotReset);
  EXPECT_EQ(rig.settle().value().mode, Mode::kCxlRcd);

  Board lenient = board;
  lenient.dsp.rcd_hot_add = true;
  EXPECT_EQ(Rig{lenient}.settle().value().mode, Mode::kCxlRcd);
}

TEST(HotAdd, StartsFromDetectHoweverShortTheRemoval) {
  for (const Duration away : std::initializer_list<Duration>{1us, 45ms, 1s}) {
    Rig rig{with({.kind = Kind::kRemove, .trigger = {.at = 50ms}, .lasts = away}, {.usp = {.vh = false}})};
    EXPECT_EQ(rig.settle().value().mode, Mode::kPcie);
    EXPECT_THAT(rig.device.calls, ElementsAre("l0", "down", "l0"));
    EXPECT_THAT(rig.why(),
                ElementsAre(HasSubstr("Disable_RCD_Training is set"), HasSubstr("an earlier attempt failed"),
                            "the cause: surprise removal for " + to_string(away)));
  }
}

TEST(HotAdd, BelowACxl11HostGivesPcie) {
  Rig rig{with({.kind = Kind::kHotAdd, .trigger = {.at = 1s}}, {.dsp = {.vh = false}})};
  EXPECT_EQ(rig.settle().value().mode, Mode::kPcie);
}

// Rig::settle() checks that the run ends, that no timer is left, and that both ends agree.
TEST(Fault, AnyMixOfFaultsEndsWithBothEndsAgreedAndAnExplanation) {
  Random random{11};
  for (int round = 0; round < 1500 && !HasFailure(); ++round) {
    SCOPED_TRACE(round);
    const Offer offer{.rate = static_cast<Rate>(2 + random.below(4)),
                      .width = 1U << random.below(3),
                      .flit = static_cast<FlitFormat>(random.below(2)),
                      .cxl = random.below(4) != 0};
    Board board{offer, offer, {.delay = std::chrono::nanoseconds{random.below(300)}}};
    for (auto faults = 1 + random.below(3); faults > 0; --faults) {
      Fault fault{.kind = static_cast<Kind>(random.below(fault::kKindNames.size())),
                  .way = static_cast<Direction>(random.below(2)),
                  .count = 1 + random.below(200),
                  .lane = random.below(offer.width),
                  .rate = static_cast<Rate>(random.below(5)),
                  .bits = 1U << random.below(5)};
      if (random.below(3) == 0) {
        fault.trigger.at = std::chrono::microseconds{random.below(60'000)};
      } else {
        fault.trigger = {.subject = static_cast<Subject>(random.below(5)),
                         .nth = 1 + random.below(1U << random.below(12))};
      }
      if (random.below(2) == 0) fault.lasts = std::chrono::nanoseconds{1U << random.below(26)};
      board.channel.faults.push_back(fault);
    }
    Rig rig{board};
    rig.host.to_use = rig.device.to_use = wire::Protocol::kIo;
    rig.host.to_send = rig.device.to_send = 20;
    if (rig.settle()) {
      EXPECT_TRUE(rig.dsp.in_l0() && rig.usp.in_l0());
    } else {
      EXPECT_THAT(rig.why(), ::testing::Not(IsEmpty()));
    }
  }
}

}  // namespace
}  // namespace flitlab::phy
