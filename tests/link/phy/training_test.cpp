#include <gmock/gmock.h>

#include <algorithm>

#include "link/phy/rig.h"

namespace flitlab::phy {
namespace {

using namespace std::chrono_literals;
using events::LtssmState;
using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

std::vector<std::string> why(const Board& board) {
  Rig rig{board};
  rig.settle();
  return rig.why();
}

unsigned width(const Board& board) { return Rig{board}.settle().value_or(Outcome{}).width; }

/// The rates at which the Downstream Port began to equalize.
std::vector<Rate> equalized(const Board& board) {
  Rig rig{board};
  rig.settle();
  std::vector<Rate> rates;
  for (const auto& step : rig.transitions) {
    if (step.port == PortId{0} && step.to == LtssmState::kEqualization1) rates.push_back(step.rate);
  }
  return rates;
}

TEST(Training, GoesThroughEverySubstateInOrderAndTellsTheClientOnlyAtTheTopRate) {
  Rig rig{{.dsp = {.rate = Rate::k8}, .usp = {.rate = Rate::k8}}};
  EXPECT_EQ(rig.settle().value().mode, Mode::kCxlVh);
  using enum LtssmState;
  EXPECT_THAT(rig.path(), ElementsAre(kDetectActive, kPollingActive, kPollingConfiguration, kLinkwidthStart,
                                      kLinkwidthAccept, kLanenumWait, kLanenumAccept, kConfigurationComplete,
                                      kConfigurationIdle, kL0, kRcvrLock, kRcvrCfg, kRecoverySpeed, kRcvrLock,
                                      kEqualization1, kEqualization2, kEqualization3, kRcvrLock, kRcvrCfg,
                                      kRecoveryIdle, kL0));
  EXPECT_THAT(rig.host.calls, ElementsAre("l0"));
  EXPECT_THAT(rig.device.calls, ElementsAre("l0"));
  EXPECT_THAT(rig.why(), IsEmpty());
  EXPECT_LT(rig.steps, 200U);
}

TEST(Training, EqualizesEachRateInTurnUnlessBothEndsAgreeToSkip) {
  const Offer fast{.rate = Rate::k64, .flit = FlitFormat::k256};
  const Offer bypass{.equalization = Equalization::kBypass};
  const Offer none{.equalization = Equalization::kNone};
  EXPECT_THAT(equalized({fast, fast}), ElementsAre(Rate::k8, Rate::k16, Rate::k32, Rate::k64));
  EXPECT_THAT(equalized({bypass, {}}), ElementsAre(Rate::k8, Rate::k16, Rate::k32));
  EXPECT_THAT(equalized({bypass, none}), ElementsAre(Rate::k32));
  EXPECT_THAT(equalized({none, none}), IsEmpty());
}

TEST(Training, DeadLanesLeaveTheWidestLinkThatHoldsAnEndLane) {
  EXPECT_EQ(width({.channel = {.dead_lanes = 1U << 9U}}), 8U);
  EXPECT_EQ(width({.channel = {.dead_lanes = 1U << 0U}}), 8U);
  EXPECT_EQ(width({.channel = {.dead_lanes = 1U << 2U | 1U << 11U}}), 4U);
  EXPECT_EQ(width({.dsp = {.lane_reversal = false}, .channel = {.dead_lanes = 1U << 2U}}), 2U);
  EXPECT_EQ(width({.dsp = {.lane_reversal = false}, .channel = {.dead_lanes = 1U << 0U}}), 0U);
  EXPECT_EQ(width({.channel = {.dead_lanes = 0x8001}}), 0U);
}

/// The widest run of live lanes that holds, for each port, its lane 0 or a last lane that it can reverse.
unsigned widest_link(const Board& board) {
  const unsigned wired = std::min(board.dsp.width, board.usp.width);
  const auto begins_at = [](const Offer& port, unsigned first, unsigned lanes) {
    return first == 0 || (port.lane_reversal && first + lanes == port.width);
  };
  for (unsigned lanes = wired; lanes > 0; lanes /= 2) {
    for (const unsigned first : {0U, wired - lanes}) {
      const bool alive = ((board.channel.dead_lanes >> first) & wire::first_lanes(lanes)) == 0;
      const unsigned across = board.channel.reversed ? wired - first - lanes : first;
      if (alive && begins_at(board.dsp, first, lanes) && begins_at(board.usp, across, lanes)) return lanes;
    }
  }
  return 0;
}

TEST(Training, OneDeadLaneLeavesTheWidestLinkThatBothPortsCanUse) {
  const std::vector<Offer> ports{{.width = 8},
                                 {.width = 16},
                                 {.width = 8, .lane_reversal = false},
                                 {.width = 16, .lane_reversal = false}};
  for (const Offer& dsp : ports) {
    for (const Offer& usp : ports) {
      for (const bool reversed : {false, true}) {
        for (unsigned lane = 0; lane < std::min(dsp.width, usp.width); ++lane) {
          const Board board{dsp, usp, {.dead_lanes = 1U << lane, .reversed = reversed}};
          EXPECT_EQ(width(board), widest_link(board)) << ::testing::PrintToString(why(board));
        }
      }
    }
  }
}

TEST(Training, ARefusedGroupOfLanesCostsAnAttemptAndIsExplained) {
  EXPECT_THAT(
      why({.dsp = {.width = 8}, .channel = {.dead_lanes = 1U << 3U}}),
      ElementsAre("x2, not x16: cpu has only 8 lanes", "x2, not x8: lane 3 is dead",
                  HasSubstr("mem0 failed in Configuration.Linkwidth.Accept"),
                  "the cause: lane 3 is dead, so cpu chose lanes without lane 0 of mem0, or its lane 15"));
}

TEST(Training, ReversedWiringNeedsOnePortThatCanReverse) {
  const Offer rigid{.lane_reversal = false};
  EXPECT_EQ(width({rigid, {}, {.reversed = true}}), 16U);
  EXPECT_EQ(width({{}, rigid, {.reversed = true}}), 16U);
  EXPECT_THAT(
      why({rigid, rigid, {.reversed = true}}),
      ElementsAre("down after 4 attempts: cpu failed in Configuration.Lanenum.Accept: the lane numbers "
                  "came back in an order that this port cannot use",
                  "the cause: the lanes are wired in reverse, and neither port supports lane reversal"));
}

TEST(Training, ACxlLinkThatCannotReach8FailsUnlessTheHostRetrainsItAsPcie) {
  Rig stuck{{.channel = {.max_rate = Rate::k5}}};
  EXPECT_FALSE(stuck.settle());
  EXPECT_THAT(stuck.host.calls, IsEmpty());
  EXPECT_THAT(stuck.why(), ElementsAre(HasSubstr("cannot reach 8 GT/s"), HasSubstr("nothing above 5 GT/s")));

  Rig rescued{{.dsp = {.pcie_fallback = true}, .channel = {.max_rate = Rate::k5}}};
  const Outcome outcome = rescued.settle().value();
  EXPECT_EQ(outcome.mode, Mode::kPcie);
  EXPECT_EQ(outcome.rate, Rate::k5);
  EXPECT_THAT(rescued.why(),
              Contains("PCIe, not CXL: CXL failed, so cpu turned negotiation off and retrained"));
}

TEST(Training, APortWithoutPcieModeStaysDownWhenCxlIsNotAgreed) {
  EXPECT_THAT(why({.dsp = {.cxl = false}, .usp = {.pcie = false}}),
              ElementsAre(HasSubstr("one port has no PCIe mode"), "the cause: cpu is a PCIe-only port"));
}

TEST(Why, NamesWhoWithheldWhat) {
  const auto says = [](const Board& board, std::string_view sentence) {
    EXPECT_THAT(why(board), ElementsAre(sentence));
  };
  says({.dsp = {.flit = FlitFormat::k256}}, "68B, not 256B: mem0 does not support Flit Mode");
  says({.dsp = {.flit = FlitFormat::kPbr}, .usp = {.flit = FlitFormat::k256}},
       "256B, not PBR: mem0 does not support PBR flits");
  says({.usp = {.width = 8}}, "x8, not x16: mem0 has only 8 lanes");
  says({.channel = {.dead_lanes = 0x600}}, "x8, not x16: lanes 9 and 10 are dead");
  says({.usp = {.rate = Rate::k16}}, "16 GT/s, not 32: mem0 supports at most 16 GT/s");
  says({.channel = {.max_rate = Rate::k16}}, "16 GT/s, not 32: the channel carries nothing above 16 GT/s");
  says({.dsp = {.rate = Rate::k64}, .usp = {.rate = Rate::k64}},
       "32 GT/s, not 64: 64 GT/s needs Flit Mode, and cpu and mem0 do not support Flit Mode");
  says({.usp = {.vh = false}}, "CXL 1.1 (RCD), not VH: mem0 is a CXL 1.1 port");
  says({.usp = {.cxl = false}}, "PCIe, not CXL: mem0 is a PCIe-only port");
  says({.dsp = {.vh = false}, .usp_role = Role::kSwitchUpstream},
       "PCIe, not CXL: mem0 is a switch, and refuses the CXL 1.1 host cpu");
  says({.usp = {.vh = false}, .usp_role = Role::kSwitchUpstream},
       "PCIe, not CXL: mem0 does not offer VH, and a switch has no CXL 1.1 mode");
  says({.channel = {.retimers = {{}, {.cxl_aware = false}}}},
       "no sync header bypass: retimer 2 is not CXL aware");
  says({.channel = {.common_clock = false}},
       "no sync header bypass: the two ends have no common reference clock");
  says({.dsp = {.mld = true}, .usp = {.mld = true}},
       "one logical device, not MLD: cpu is a root port, which never offers it");
  says({.dsp = {.cache = false}}, "no CXL.cache: cpu does not support CXL.cache");
  EXPECT_THAT(why({.usp = {.rate = Rate::k16, .claim_32 = false}}), Contains(HasSubstr("claim_32 is off")));
  EXPECT_THAT(why({.usp = {.equalization_time = 25ms}}).at(1), HasSubstr("tuning took too long"));
}

TEST(Retimer, AddsItsLatencyToEveryFlit) {
  Rig rig{{.channel = {.retimers = {{.latency = 30ns}, {.latency = 5ns}}}}};
  rig.settle();
  rig.send(rig.device, 1);
  EXPECT_EQ(rig.host.received.at(0).at - rig.device.sent.at(0), Duration{1'062'500} + 46ns);
}

TEST(Retimer, NeverSetsTheBypassBitThatTheDeviceLeftClear) {
  Rig rig{{.usp = {.sync_header_bypass = false}, .channel = {.retimers = {{}}}}};
  rig.settle();
  EXPECT_EQ(rig.dsp.read(regs::PortRegister::kFlexBusReceivedPhase1), 0x101FU);
}

TEST(Power, L1IsEnteredByAnExchangeOfEiosAndLeftThroughRecovery) {
  for (const bool host_wakes : {false, true}) {
    Rig rig;
    rig.settle();
    rig.dsp.request(Directive::kL1);
    rig.settle();
    EXPECT_TRUE(rig.dsp.in_l0());
    rig.usp.request(Directive::kL1);
    rig.settle();
    EXPECT_EQ(rig.path().back(), LtssmState::kL1Idle);
    (host_wakes ? rig.dsp : rig.usp).request(Directive::kWake);
    rig.settle();
    EXPECT_THAT(rig.host.calls, ElementsAre("l0", "sleep", "recovery", "l0"));
    EXPECT_EQ(rig.device.calls, rig.host.calls);
  }
}

TEST(Power, AnEiosThatNobodyAskedForAbortsL1) {
  Rig rig;
  rig.settle();
  rig.usp.request(Directive::kL1);
  rig.settle();
  EXPECT_THAT(rig.host.calls, ElementsAre("l0", "recovery", "l0"));
  EXPECT_THAT(rig.device.calls, ElementsAre("l0", "sleep", "recovery", "l0"));
}

TEST(Power, AbortedEntriesToL1NeverAddUpToALinkThatFails) {
  Rig rig;
  rig.settle();
  for (int i = 0; i < 400; ++i) {
    rig.usp.request(Directive::kL1);
    ASSERT_TRUE(rig.settle());
  }
  EXPECT_EQ(rig.dsp.recoveries(), 400U);
  EXPECT_THAT(rig.why(), IsEmpty());
}

TEST(Power, L2IsLeftThroughDetectOnABeaconOrWhenTheHostSaysSo) {
  for (const bool host_wakes : {false, true}) {
    Rig rig;
    rig.settle();
    rig.dsp.request(Directive::kL2);
    rig.usp.request(Directive::kL2);
    rig.settle();
    EXPECT_EQ(rig.path().back(), LtssmState::kL2Idle);
    (host_wakes ? rig.dsp : rig.usp).request(Directive::kWake);
    rig.settle();
    EXPECT_THAT(rig.host.calls, ElementsAre("l0", "sleep", "down", "l0"));
    EXPECT_EQ(rig.device.calls, rig.host.calls);
  }
}

TEST(Power, ASleepingPortFollowsAPartnerThatIsReset) {
  for (const Offer& offer :
       {Offer{.attempts = 2}, Offer{.rate = Rate::k64, .flit = FlitFormat::k256, .attempts = 2}}) {
    for (const Directive sleep : {Directive::kL1, Directive::kL2}) {
      for (const bool host_resets : {false, true}) {
        Rig rig{{offer, offer}};
        const auto before = rig.settle();
        rig.dsp.request(sleep);
        rig.usp.request(sleep);
        rig.settle();
        ASSERT_EQ(rig.path().back(), sleep == Directive::kL1 ? LtssmState::kL1Idle : LtssmState::kL2Idle);
        (host_resets ? rig.dsp : rig.usp).request(Directive::kDetect);
        EXPECT_EQ(rig.settle(), before);
        EXPECT_TRUE(rig.dsp.in_l0() && rig.usp.in_l0());
      }
    }
  }
}

TEST(HotReset, TakesBothEndsThroughDetectAtAnyRate) {
  for (const Offer& offer : {Offer{}, Offer{.rate = Rate::k64, .flit = FlitFormat::k256}}) {
    Rig rig{{offer, offer}};
    const auto before = rig.settle();
    rig.dsp.request(Directive::kHotReset);
    EXPECT_TRUE(rig.settle() == before);
    EXPECT_EQ(std::ranges::count(rig.transitions, LtssmState::kHotReset, &events::LtssmTransition::to), 2);
    EXPECT_THAT(rig.host.calls, ElementsAre("l0", "recovery", "down", "l0"));
    EXPECT_EQ(rig.device.calls, rig.host.calls);
    EXPECT_THAT(rig.why(), IsEmpty());
  }
}

}  // namespace
}  // namespace flitlab::phy
