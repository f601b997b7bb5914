#include <gmock/gmock.h>

#include <bit>

#include "link/phy/flit_grid.h"
#include "link/phy/rig.h"

namespace flitlab::phy {
namespace {

using namespace std::chrono_literals;
using ::testing::ElementsAre;
using ::testing::IsEmpty;
using wire::Protocol;

constexpr std::uint32_t kCorrectable = 1U << 24U;
constexpr std::uint32_t kUncorrectable = 1U << 25U;
constexpr std::uint32_t kUnexpected = 1U << 26U;

std::uint32_t id_errors(const Phy& phy) {
  return phy.read(regs::PortRegister::kFlexBusControlStatus) & (kCorrectable | kUncorrectable | kUnexpected);
}

/// From a flit to the one `flits` later, with the link kept full.
Duration span_of(const Board& board, std::uint64_t flits) {
  Rig rig{board};
  rig.settle();
  rig.send(rig.host, flits + 1);
  return rig.host.sent.back() - rig.host.sent.front();
}

Board corrupting_id(std::uint32_t bits, std::uint64_t count = 1) {
  return {.channel = {.faults = {{.kind = fault::Kind::kCorruptProtocolId,
                                  .trigger = {.subject = fault::Subject::kFlit, .nth = 3},
                                  .way = Direction::kDown,
                                  .count = count,
                                  .bits = bits}}}};
}

TEST(FlitPath, CarriesFlitsInOrderAfterSerialisationFlightAndLatency) {
  Rig rig;
  rig.settle();
  rig.send(rig.host, 100);
  ASSERT_EQ(rig.device.received.size(), 100U);
  for (std::size_t i = 0; i < 100; ++i) {
    EXPECT_EQ(rig.device.received[i].flit, Recorder::numbered(i));
    EXPECT_EQ(rig.device.received[i].protocol, Protocol::kCacheMem);
    EXPECT_EQ(rig.device.received[i].at - rig.host.sent[i], Duration{1'062'500} + 1ns + 10ns);
  }
}

TEST(FlitPath, CostsOneTimerEventAtEachEndForAFlit) {
  Rig rig;
  rig.settle();
  const std::uint64_t before = rig.steps;
  rig.send(rig.host, 5000);
  EXPECT_EQ(rig.steps - before, 10'000U);
}

TEST(FlitPath, WithBypassFlitsFill340BlocksOfEvery341) {
  EXPECT_EQ(span_of({}, 340 * 16 * 16 / 68), 341 * 128 * Duration{31'250});
}

TEST(FlitPath, WithoutBypassFlitsFill374BlocksOfEvery375AndEachHasItsSyncHeader) {
  EXPECT_EQ(span_of({.dsp = {.sync_header_bypass = false}}, 374 * 16 * 16 / 68),
            375 * 130 * Duration{31'250});
  EXPECT_EQ(span_of({.dsp = {.rate = Rate::k8, .width = 1, .sync_header_bypass = false}}, 374 * 16 / 68),
            375 * 130 * Duration{125'000});
}

TEST(FlitGrid, SeeksToTheBoundaryThatAdvancingWouldReach) {
  Random random{7};
  for (const unsigned width : {1U, 16U}) {
    for (const auto& [rate, unit] : {std::pair{Rate::k2_5, wire::Framing::Unit::kSymbols},
                                     std::pair{Rate::k32, wire::Framing::Unit::kFlit68}}) {
      FlitGrid fast{rate, {unit}, width, Instant{5ns}};
      FlitGrid plain = fast;
      for (int i = 0; i < 600; ++i) {
        const auto flits = static_cast<std::int64_t>(random.below(i % 20 == 0 ? 4000 : 40));
        const Instant now = plain.next() + flits * plain.period() + Duration{i % 3 - 1};
        while (plain.next() < now) plain.advance();
        fast.seek(now);
        ASSERT_EQ(fast.next(), plain.next());
        ASSERT_EQ(fast.position(), plain.position());
      }
    }
  }
}

TEST(FlitPath, TheFlitBeforeASkpImpliesAnEds) {
  Rig rig;
  std::vector<std::uint64_t> positions;
  rig.events.phy.flits.subscribe([&](const events::FlitSent& sent) {
    if (sent.id == wire::ProtocolId{0x87, 0x87}) positions.push_back(sent.position % 1280);
  });
  rig.settle();
  rig.send(rig.host, 2560);
  EXPECT_THAT(positions, ElementsAre(1279, 1279));
  EXPECT_EQ(rig.device.received.size(), 2560U);
}

TEST(FlitPath, FlitsSentFromOnL0ReachAPartnerThatGetsThereLater) {
  Rig rig{{.channel = {.delay = 300ns}}};
  rig.host.to_send = rig.device.to_send = 50;
  rig.settle();
  EXPECT_EQ(rig.host.received.size(), 50U);
  EXPECT_EQ(rig.device.received.size(), 50U);
}

TEST(FlitPath, FlipsBitsAtTheGivenRate) {
  Rig rig{{.channel = {.ber = 1e-4}}};
  rig.settle();
  rig.send(rig.host, 20'000);
  ASSERT_EQ(rig.device.received.size(), 20'000U);
  int flips = 0;
  for (std::size_t i = 0; i < 20'000; ++i) {
    const wire::Flit68 sent = Recorder::numbered(i);
    for (std::size_t byte = 0; byte < 64; ++byte) {
      flips += std::popcount(
          static_cast<std::uint8_t>(sent.payload[byte] ^ rig.device.received[i].flit.payload[byte]));
    }
  }
  EXPECT_NEAR(flips, 1024, 130);  // Four standard deviations.
  EXPECT_EQ(id_errors(rig.usp), kCorrectable);
}

TEST(ProtocolId, OneBadByteIsCorrectedAndLoggedUntilCleared) {
  Rig rig{corrupting_id(0x0100)};
  rig.settle();
  rig.send(rig.host, 5);
  EXPECT_EQ(rig.device.received.size(), 5U);
  EXPECT_EQ(id_errors(rig.usp), kCorrectable);
  EXPECT_EQ(rig.usp.recoveries(), 0U);
  rig.usp.write(regs::PortRegister::kFlexBusControlStatus, kCorrectable, 0xFFFF'0000);
  EXPECT_EQ(id_errors(rig.usp), 0U);
}

TEST(ProtocolId, TwoBadBytesDropTheFlitAndForceRecovery) {
  Rig rig{corrupting_id(0x0101)};
  rig.settle();
  rig.send(rig.host, 5);
  EXPECT_EQ(rig.device.received.size(), 2U);
  EXPECT_EQ(id_errors(rig.usp), kUncorrectable);
  EXPECT_THAT(rig.device.calls, ElementsAre("l0", "recovery", "l0"));
}

TEST(ProtocolId, AProtocolThatWasNotEnabledIsDroppedAndForcesRecovery) {
  Rig rig{{.usp = {.cache = false, .mem = false}}};
  rig.settle();
  rig.send(rig.host, 1);
  EXPECT_THAT(rig.device.received, IsEmpty());
  EXPECT_EQ(id_errors(rig.usp), kUnexpected);
  EXPECT_EQ(rig.dsp.recoveries(), 1U);
}

TEST(FlitPath, PcieModeCarriesPayloadsAtEveryRateAndHasNoProtocolId) {
  for (const Rate rate : {Rate::k2_5, Rate::k5, Rate::k32}) {
    Board board = corrupting_id(0x0101);
    board.usp = {.rate = rate, .cxl = false};
    Rig rig{board};
    EXPECT_EQ(rig.settle().value().rate, rate);
    rig.host.to_use = Protocol::kIo;
    rig.send(rig.host, 5);
    EXPECT_EQ(rig.device.received.size(), 5U);
    EXPECT_EQ(rig.dsp.recoveries(), 0U);
  }
}

TEST(Recovery, AskedForFromInsideACallbackStopsFlitsAtOnceAndIsToldToBothEnds) {
  Rig rig;
  rig.settle();
  rig.device.after_flit = [&] {
    if (rig.device.received.size() != 10) return;
    rig.usp.request_recovery("a test");
    EXPECT_THAT(rig.device.calls, ElementsAre("l0"));
  };
  rig.send(rig.host, 20);
  EXPECT_EQ(rig.device.received.size(), 10U);
  EXPECT_THAT(rig.host.calls, ElementsAre("l0", "recovery", "l0"));
  EXPECT_THAT(rig.device.calls, ElementsAre("l0", "recovery", "l0"));
  rig.send(rig.host, 1);
  EXPECT_EQ(rig.device.received.back().flit, Recorder::numbered(20));
}

TEST(Recovery, FlitsSentBeforeItAreDeliveredBeforeThePartnerIsTold) {
  Rig rig{{.latency = 100us}};
  rig.settle();
  rig.host.to_send = 10;
  rig.dsp.request_transmit();
  rig.scheduler.run_until(rig.scheduler.now() + 100ns);
  rig.dsp.request_recovery("a test");
  rig.device.after_flit = [&] { EXPECT_THAT(rig.device.calls, ElementsAre("l0")); };
  rig.settle();
  EXPECT_EQ(rig.device.received.size(), 10U);
}

TEST(Recovery, WithoutEndOrProgressMakesThePortGiveUp) {
  Rig rig;
  rig.host.after_l0 = [&] { rig.dsp.request_recovery("a test"); };
  EXPECT_FALSE(rig.settle());
  EXPECT_EQ(rig.host.calls.back(), "down");
  EXPECT_THAT(rig.why().at(0), ::testing::HasSubstr("without progress"));
}

TEST(Channel, WithAnyErrorRateTheLinkEndsUpOrGivenUp) {
  for (const double ber : {1e-6, 1e-3, 3e-3, 8e-3, 0.02, 0.1, 0.5, 1.0}) {
    Rig rig{{.channel = {.ber = ber}}};
    const bool up = rig.settle().has_value();
    if (ber <= 1e-6 || ber >= 0.02) {
      EXPECT_EQ(up, ber <= 1e-6) << ber;
    }
  }
}

}  // namespace
}  // namespace flitlab::phy
