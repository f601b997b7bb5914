#include <gmock/gmock.h>

#include "link/phy/rig.h"

namespace flitlab::phy {
namespace {

using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using enum regs::PortRegister;

constexpr std::uint32_t kAll = 0xFFFF'FFFF;
constexpr std::uint32_t kLowHalf = 0xFFFF;

/// The Flex Bus controls are sampled on leaving Detect.
Outcome retrain_from_detect(Rig& rig) {
  rig.dsp.request(Directive::kHotReset);
  return rig.settle().value();
}

TEST(Registers, ReportWhatWasOfferedAndWhatWasAgreed) {
  Rig rig{{.usp = {.width = 8, .cache = false}, .channel = {.retimers = {{}, {}}}}};
  EXPECT_EQ(rig.dsp.read(kFlexBusControlStatus), 0x0000'002FU);
  rig.settle();
  EXPECT_EQ(rig.dsp.read(kLinkCapabilities), 0x0370'0105U);
  EXPECT_EQ(rig.dsp.read(kLinkControlStatus), 0x1085'0040U);
  EXPECT_EQ(rig.dsp.read(kLinkCapabilities2), 0x0180'003EU);
  EXPECT_EQ(rig.dsp.read(kLinkControlStatus2), 0x00DE'0005U);
  EXPECT_EQ(rig.dsp.read(kPl32Control), 0x0200U);
  EXPECT_EQ(rig.dsp.read(kPl32Status), 0x00EFU);
  EXPECT_EQ(rig.usp.read(kReceivedModifiedTs1), 0x1E98'0102U);
  EXPECT_EQ(rig.usp.read(kReceivedModifiedTs2), 0x0300'0416U);
  EXPECT_EQ(rig.dsp.read(kTransmittedModifiedTs2), 0x0300'0416U);
  EXPECT_EQ(rig.usp.read(kFlexBusCapability), 0x0026'0000U);
  EXPECT_EQ(rig.dsp.read(kFlexBusControlStatus), 0x002E'002FU);
  EXPECT_EQ(rig.dsp.read(kFlexBusReceivedPhase1), 0x5417U);
  EXPECT_EQ(rig.usp.read(kFlexBusReceivedPhase1), 0x041FU);
}

TEST(Registers, ReportFlitModeThrottleAndNopHints) {
  const Offer offer{
      .rate = Rate::k64, .flit = FlitFormat::k256LatencyOptimized, .io_throttle = true, .nop_hint = 2};
  Rig rig{{offer, offer}};
  rig.settle();
  EXPECT_EQ(rig.dsp.read(kFlexBusControlStatus) >> 16U, 0xA00FU);  // Not bit 5: that is for 68B flits.
  EXPECT_EQ(rig.dsp.read(kFlexBusStatus2), 0b11U);
  EXPECT_EQ(rig.dsp.read(kLinkControlStatus2) >> 26U, 1U);
}

TEST(Registers, FlexBusControlCountsOnlyFromTheNextDetect) {
  Rig rig;
  rig.settle();
  rig.dsp.write(kFlexBusControlStatus, 0x04, kLowHalf);
  rig.dsp.write(kLinkControlStatus, 0x60, kLowHalf);
  EXPECT_EQ(rig.settle().value().mode, Mode::kCxlVh);
  const Outcome outcome = retrain_from_detect(rig);
  EXPECT_EQ(outcome.mode, Mode::kCxlRcd);
  EXPECT_FALSE(outcome.cache);
  EXPECT_THAT(rig.why(),
              Contains("no CXL.cache: cpu has CXL.cache turned off in its Flex Bus Port Control register"));
}

TEST(Registers, SoftwareCanTurnSyncHeaderBypassOffAndOn) {
  Rig rig;
  rig.settle();
  rig.dsp.write(kFlexBusControlStatus, 0x27, kLowHalf);
  EXPECT_FALSE(retrain_from_detect(rig).sync_header_bypass);
  EXPECT_THAT(
      rig.why(),
      ElementsAre("no sync header bypass: cpu has it turned off in its Flex Bus Port Control register"));
  rig.dsp.write(kFlexBusControlStatus, 0x2F, kLowHalf);
  EXPECT_TRUE(retrain_from_detect(rig).sync_header_bypass);
}

TEST(Registers, AnUpstreamPortsFlexBusControlIsFixed) {
  Rig rig;
  rig.usp.write(kFlexBusControlStatus, 0, kAll);
  EXPECT_EQ(rig.usp.read(kFlexBusControlStatus), 0x2FU);
}

TEST(Registers, ModifiedTsUsageSelectedTurnsNegotiationOffAndOn) {
  Rig rig{{.dsp = {.negotiate = false}}};
  EXPECT_EQ(rig.settle().value().mode, Mode::kPcie);
  EXPECT_EQ(rig.dsp.read(kReceivedModifiedTs2), 0x0100'0000U);
  rig.dsp.write(kPl32Control, 0x0200, kAll);
  EXPECT_EQ(retrain_from_detect(rig).mode, Mode::kCxlVh);
}

TEST(Registers, TargetLinkSpeedAndRetrainChangeTheRateWithoutNegotiatingAgain) {
  Rig rig;
  rig.settle();
  for (const auto& [code, rate] : {std::pair{3U, Rate::k8}, std::pair{5U, Rate::k32}}) {
    rig.dsp.write(kLinkControlStatus2, code, kLowHalf);
    rig.dsp.write(kLinkControlStatus, 0x4000'0060, kAll);
    EXPECT_EQ(rig.dsp.read(kLinkControlStatus) >> 30U, 0U);
    EXPECT_EQ(rig.settle().value().rate, rate);
    EXPECT_EQ(rig.dsp.read(kLinkControlStatus) >> 30U, 1U);
  }
  EXPECT_THAT(rig.device.calls, ElementsAre("l0", "recovery", "l0", "recovery", "l0"));
}

TEST(Registers, ATargetBelow8TakesACxlLinkDown) {
  Rig rig;
  rig.settle();
  rig.dsp.write(kLinkControlStatus2, 2, kLowHalf);
  rig.dsp.write(kLinkControlStatus, 0x60, kLowHalf);
  EXPECT_FALSE(rig.settle());
  EXPECT_THAT(rig.why(), Contains(HasSubstr("Target Link Speed set to 5 GT/s")));
}

TEST(Registers, LinkDisableHoldsTheLinkDownUntilItIsCleared) {
  for (const bool up_first : {true, false}) {
    Rig rig;
    if (up_first) rig.settle();
    rig.dsp.write(kLinkControlStatus, 0x50, kLowHalf);
    EXPECT_FALSE(rig.settle());
    EXPECT_THAT(rig.why(), ElementsAre("down: cpu has Link Disable set"));
    rig.dsp.write(kLinkControlStatus, 0x40, kLowHalf);
    EXPECT_TRUE(rig.settle());
    EXPECT_THAT(rig.why(), ElementsAre());
  }
}

}  // namespace
}  // namespace flitlab::phy
