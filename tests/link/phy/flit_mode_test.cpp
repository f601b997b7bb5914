#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>

#include "link/phy/rig256.h"

namespace flitlab::phy {
namespace {

using namespace std::chrono_literals;
using ::testing::ElementsAre;
using wire::Part256;
using wire::Protocol;
using wire::ReplayCommand;
using Spoil = Client::Spoil;

constexpr Offer kStandard{.rate = Rate::k64, .flit = FlitFormat::k256};
constexpr Offer kOptimized{.rate = Rate::k64, .flit = FlitFormat::k256LatencyOptimized};
constexpr Duration kFlit = 2ns;      // At 64 GT/s on 16 lanes.
constexpr Duration kJourney = 11ns;  // The channel and the receiver's pipeline.
constexpr Duration kFec = 2ns;

/// From the start of a flit, which must not be the first of several, to each part of it.
Duration latency(const Rig256& rig, std::size_t flit, std::size_t arrival) {
  return rig.device.arrivals.at(arrival).at - rig.host.sent_at.at(flit);
}

TEST(FlitMode, FlitsBetweenSkpsAreThoseOfTable4_21) {
  struct Row {
    Rate rate;
    unsigned width;
    bool bypass;
    unsigned flits;
    Duration flit;
    Duration skp;
  };
  constexpr Duration kPs{1000};
  for (const Row& row :
       {Row{Rate::k64, 16, true, 748, 2ns, 5ns}, Row{Rate::k64, 2, true, 93, 16ns, 5ns},
        Row{Rate::k32, 16, true, 374, 4ns, 4ns}, Row{Rate::k16, 4, false, 93, 32'500 * kPs, 8'125 * kPs},
        Row{Rate::k8, 1, false, 23, 260ns, 16'250 * kPs}}) {
    Rig256 rig{board256(
        {.rate = row.rate, .width = row.width, .flit = FlitFormat::k256, .sync_header_bypass = row.bypass})};
    rig.host.send(std::uint64_t{3} * row.flits);
    rig.settle();
    rig.expect_all_delivered();
    std::vector<std::size_t> skps;
    for (std::size_t i = 1; i < rig.host.sent_at.size(); ++i) {
      const Duration step = rig.host.sent_at[i] - rig.host.sent_at[i - 1];
      if (step == row.flit) continue;
      EXPECT_EQ(step, row.flit + row.skp);
      skps.push_back(i);
    }
    ASSERT_GE(skps.size(), 2U);
    EXPECT_EQ(skps[1] - skps[0], row.flits);
  }
}

TEST(FlitMode, NativePcieCarriesFlitsAtEveryRate) {
  for (const Rate rate : {Rate::k2_5, Rate::k8, Rate::k64}) {
    Rig256 rig{board256({.rate = rate, .width = 1, .flit = FlitFormat::k256, .cxl = false})};
    rig.watch(PortId{0});
    rig.host.to_use = rig.device.to_use = Protocol::kIo;
    rig.host.send(1100);
    rig.device.send(30);
    rig.settle();
    rig.expect_all_delivered();
    EXPECT_EQ(rig.flits.at(0).flit.bytes[236] >> 6U, 1);
  }
}

TEST(FlitMode, AStandardFlitWaitsForAllItsBytesAndTheFec) {
  Rig256 rig{board256(kStandard)};
  rig.host.send(1);
  rig.settle();
  EXPECT_EQ(latency(rig, 0, 0), kJourney + kFlit + kFec);
  EXPECT_EQ(rig.device.arrivals.at(0).part, Part256::kWhole);
}

TEST(FlitMode, GoodHalvesAreUsedAsTheyComeWithoutTheFec) {
  Rig256 rig{board256(kOptimized)};
  rig.host.send(1);
  rig.settle();
  EXPECT_EQ(latency(rig, 0, 0), kJourney + kFlit / 2);
  EXPECT_EQ(latency(rig, 0, 1), kJourney + kFlit);
}

TEST(FlitMode, AFlitOnAQuietLinkCostsTwoTimersAndItsAckNone) {
  Rig256 rig{board256(kStandard)};
  const std::uint64_t before = rig.dsp.counters().flits_received;
  for (int i = 0; i < 600; ++i) {  // More than the retry buffer holds.
    rig.host.send(1);
    rig.settle();
    ASSERT_EQ(rig.steps, 2U);
    rig.run_for(1us);
  }
  EXPECT_EQ(rig.dsp.counters().flits_received - before, 600U);
  EXPECT_EQ(rig.host.refused, 0U);
}

TEST(FlitMode, AFullRetryBufferHoldsTheClientUntilTheAckIsBack) {
  Offer offer = kStandard;
  offer.retry_flits = 1;
  Rig256 rig{board256(offer)};
  rig.host.send(2);
  rig.settle();
  rig.expect_all_delivered();
  // Each way takes 15 ns, and then up to a flit's time until the next boundary.
  const Duration round_trip = rig.host.sent_at.at(1) - rig.host.sent_at.at(0);
  EXPECT_GE(round_trip, 2 * (kJourney + kFlit + kFec));
  EXPECT_LT(round_trip, 2 * (kJourney + kFlit + kFec + kFlit));
}

TEST(FlitMode, TheHandshakeAlternatesThreeExplicitNumbersWithAnAck) {
  Rig256 rig{board256(kStandard)};
  rig.host.send(5);
  rig.settle();
  rig.watch(PortId{0});
  rig.dsp.request_recovery("test");
  rig.settle();
  ASSERT_GE(rig.headers.size(), 12U);
  for (std::size_t i = 0; i < rig.headers.size(); ++i) {
    const bool ack = i % 4 == 3;
    EXPECT_EQ(rig.headers[i].command, ack ? ReplayCommand::kAck : ReplayCommand::kExplicit);
    EXPECT_EQ(rig.headers[i].sequence, ack ? 1023 : 5);
  }
}

TEST(FlitMode, ALostLastFlitIsFoundOutThoughNothingFollowsIt) {
  for (const Offer& offer : {kStandard, kOptimized}) {
    Rig256 rig{board256(offer)};
    rig.host.script = {{.protocol = Protocol::kCacheMem, .spoil = Spoil::kEvenHalf}};
    rig.host.send(1);
    rig.settle();
    rig.expect_all_delivered();
    EXPECT_EQ(rig.dsp.counters().replays, 1U);
    EXPECT_EQ(rig.usp.counters().uncorrectable, 1U);
    EXPECT_EQ(rig.dsp.recoveries(), 0U);
  }
}

TEST(FlitMode, ALostNopFlitCausesNoNakAndItsAckIsRepeated) {
  Offer offer = kStandard;
  offer.retry_flits = 1;
  Rig256 rig{board256(offer)};
  rig.watch(PortId{0});
  rig.device.script = {{.protocol = Protocol::kIo, .nop = true, .spoil = Spoil::kEvenHalf}};
  rig.device.after_flit = [&] {
    if (rig.device.received == 1) rig.device.send(1);  // In the flit that has the first Ack.
  };
  rig.host.send(2);
  rig.settle();
  rig.expect_all_delivered();
  EXPECT_EQ(rig.dsp.counters().uncorrectable, 1U);
  EXPECT_LT(rig.host.sent_at.at(1) - rig.host.sent_at.at(0), 40ns);
  EXPECT_TRUE(
      std::ranges::all_of(rig.headers, [](const auto& h) { return h.command == ReplayCommand::kAck; }));
}

TEST(FlitMode, AnEvenHalfThatWasUsedIsNotUsedAgainFromTheReplay) {
  Rig256 rig{board256(kOptimized)};
  rig.host.script = {{.protocol = Protocol::kCacheMem, .spoil = Spoil::kOddHalf}};
  rig.host.send(1);
  rig.settle();
  rig.expect_all_delivered();
  ASSERT_EQ(rig.device.arrivals.size(), 2U);
  EXPECT_EQ(latency(rig, 0, 0), kJourney + kFlit / 2);
  EXPECT_GT(latency(rig, 0, 1), 3 * kJourney);
}

TEST(FlitMode, AWithdrawnFlitLeavesItsNumberToTheOneThatReplacesIt) {
  Rig256 rig{board256(kStandard)};
  rig.watch(PortId{0});
  // The viral flow of CXL 3.1 §4.3.6.2.
  rig.host.script = {{.protocol = Protocol::kCacheMem, .spoil = Spoil::kEvenHalf, .withdrawn = true},
                     {.protocol = Protocol::kCacheMem, .spoil = Spoil::kEvenHalf}};
  rig.host.send(2);
  rig.settle();
  rig.expect_all_delivered();
  EXPECT_EQ(rig.host.sent_at.size(), 3U);
  EXPECT_EQ(rig.dsp.counters().flits_replayed, 2U);
  EXPECT_EQ(rig.usp.counters().uncorrectable, 2U);
}

TEST(FlitMode, DllpsCountInDiscardedFlitsAndOnlyFlitMarkersAreReplayed) {
  Rig256 rig{board256(kStandard)};
  rig.host.script = {{.protocol = Protocol::kIo, .spoil = Spoil::kEvenHalf},
                     {.protocol = Protocol::kIo, .dllp_type = true},
                     {.protocol = Protocol::kIo},
                     {.protocol = Protocol::kIo, .nop = true}};
  rig.host.send(4);
  rig.settle();
  rig.expect_all_delivered();
  EXPECT_THAT(rig.device.dllps, ElementsAre(3, 4, 2));
}

TEST(FlitMode, UnderTheThrottleNoTwoIoFlitsGoDownBackToBackNotEvenInAReplay) {
  Board board = board256(kStandard);
  board.usp.io_throttle = true;
  Rig256 rig{board};
  rig.watch(PortId{0});
  rig.host.to_use = rig.device.to_use = Protocol::kIo;
  rig.host.script = {{.protocol = Protocol::kIo, .spoil = Spoil::kEvenHalf}};
  rig.host.send(50);
  rig.settle();
  rig.device.send(50);
  rig.settle();
  rig.expect_all_delivered();
  EXPECT_EQ(rig.dsp.counters().replays, 1U);
  EXPECT_GT(rig.dsp.counters().flits_replayed, 4U);
  std::erase_if(rig.flits,
                [](const auto& sent) { return !read_header(sent.flit, sent.layout).is_payload(); });
  for (std::size_t i = 1; i < rig.flits.size(); ++i) EXPECT_GT(rig.flits[i].at - rig.flits[i - 1].at, kFlit);
  EXPECT_LE(rig.device.sent_at.back() - rig.device.sent_at.front(), 49 * kFlit + 5ns);
}

TEST(FlitMode, ANopHintBringsTheReceiverBackToItsFastPath) {
  const auto share_through_fec = [](unsigned nop_hint) {
    Board board = board256(kOptimized);
    board.dsp.nop_hint = board.usp.nop_hint = nop_hint;
    board.channel.ber = 1e-6;
    Rig256 rig{board};
    rig.host.send(30'000);
    rig.settle();
    rig.expect_all_delivered();
    EXPECT_EQ(rig.usp.counters().nop_hints > 0, nop_hint != 0);
    return static_cast<double>(
               std::ranges::count(rig.device.arrivals, Part256::kWhole, &Streamer::Arrival::part)) /
           30'000;
  };
  // One flit in 490 has an error. A SKP comes every 748, and the answer to a hint within about 16.
  EXPECT_GT(share_through_fec(0), 0.3);
  for (const unsigned nops : {1U, 2U}) EXPECT_NEAR(share_through_fec(nops), 16.0 / 490, 0.02);
}

TEST(FlitMode, AFlitOfAProtocolThatWasNotEnabledIsAViolation) {
  Rig256 rig{board256({.flit = FlitFormat::k256, .cache = false, .mem = false})};
  rig.host.send(1);
  rig.settle();
  EXPECT_THAT(rig.violations, ElementsAre("phy.flit-type"));
  EXPECT_EQ(rig.device.received, 0U);
}

TEST(FlitMode, NumbersStartAfreshOnceTheLinkHasBeenDown) {
  Rig256 rig{board256(kStandard)};
  rig.host.send(700);
  rig.settle();
  rig.watch(PortId{0});
  rig.dsp.request(Directive::kHotReset);
  rig.settle();
  rig.host.send(3);
  rig.settle();
  EXPECT_EQ(rig.headers.at(0).sequence, 1023);
  EXPECT_EQ(rig.device.received, 3U);
}

TEST(L0p, ANarrowerWidthBeginsAfterASkpAtBothEndsAndLosesNothing) {
  Rig256 rig{board256(kStandard)};
  rig.watch(PortId{0});
  rig.host.send(2000);
  rig.device.send(2000);
  rig.run_for(10ns);
  rig.usp.request_width(4);
  rig.settle();
  rig.expect_all_delivered();
  const auto narrow = std::ranges::find(rig.flits, 4U, &events::Flit256Sent::width);
  ASSERT_NE(narrow, rig.flits.end());
  EXPECT_EQ(narrow[0].at - narrow[-1].at, kFlit + 5ns);
  EXPECT_EQ(narrow[1].at - narrow[0].at, 4 * kFlit);
  for (const Streamer* end : {&rig.host, &rig.device}) {
    ASSERT_EQ(end->resizes.size(), 1U);
    EXPECT_EQ(end->resizes[0].width, 4U);
    EXPECT_EQ(end->phy->active_width(), 4U);
  }
  EXPECT_EQ(rig.dsp.recoveries(), 0U);
}

TEST(L0p, AWiderWidthWaitsForTheIdleLanesToTrain) {
  Board board = board256(kOptimized);
  board.usp.l0p_exit_latency = 8us;
  Rig256 rig{board};
  rig.dsp.request_width(1);
  rig.settle();
  const Instant asked = rig.scheduler.now();
  rig.dsp.request_width(8);
  rig.usp.request_width(8);
  rig.host.send(1000);
  rig.settle();
  rig.expect_all_delivered();
  ASSERT_EQ(rig.host.resizes.size(), 2U);
  EXPECT_GT(rig.host.resizes[1].at - asked, 8us);
  EXPECT_LT(rig.host.resizes[1].at - asked, 8us + 1500ns);
  EXPECT_EQ(rig.usp.active_width(), 8U);
}

TEST(L0p, AnAckThatWaitsForTheSkpGoesAtTheNewWidthAndIsNotOvertaken) {
  // The device gets flits as fast as one lane brings them, and begins to send as soon as it has all lanes.
  Board board = board256(kStandard);
  for (int delay = 1; delay <= 32; ++delay) {
    board.channel.delay = 3ns * delay;
    Rig256 rig{board};
    rig.dsp.request_width(1);
    rig.settle();
    rig.host.send(400);
    rig.dsp.request_width(16);
    while (rig.usp.active_width() != 16) ASSERT_TRUE(rig.scheduler.step());
    rig.run_for(6ns);
    rig.device.send(40);
    rig.settle();
    rig.expect_all_delivered();
  }
}

TEST(L0p, EndsThatDisagreeGoToRecoveryWhichRestoresTheFullWidth) {
  Rig256 rig{board256(kStandard)};
  rig.dsp.request_width(8);
  rig.usp.request_width(2);
  rig.settle();
  EXPECT_EQ(rig.dsp.recoveries(), 1U);
  EXPECT_EQ(rig.dsp.active_width(), 16U);
  EXPECT_EQ(rig.usp.active_width(), 16U);
  EXPECT_TRUE(rig.host.resizes.empty());
}

}  // namespace
}  // namespace flitlab::phy
