#include <gtest/gtest.h>

#include <cmath>

#include "link/phy/burst_errors.h"
#include "link/phy/rig256.h"

namespace flitlab::phy {
namespace {

using namespace std::chrono_literals;

constexpr Offer kPlain{.rate = Rate::k64, .flit = FlitFormat::k256};
constexpr Offer kHinted{.rate = Rate::k64, .flit = FlitFormat::k256LatencyOptimized, .nop_hint = 2};

void expect_share(std::uint64_t count, std::uint64_t of, double share) {
  const double mean = static_cast<double>(of) * share;
  EXPECT_NEAR(static_cast<double>(count), mean, 4 * std::sqrt(mean * (1 - share)));
}

TEST(FlitModeErrors, CorrectedAndUncorrectableSharesMatchTheArithmetic) {
  Board board = board256(kPlain);
  board.channel.ber = 1e-5;
  Rig256 rig{board};
  rig.host.send(500'000);
  rig.device.send(500'000);
  rig.settle();
  rig.expect_all_delivered();

  const double good_byte = std::pow(1 - board.channel.ber, 8);
  const auto at_most_one_bad = [&](int bytes) {
    return std::pow(good_byte, bytes) + (bytes * (1 - good_byte) * std::pow(good_byte, bytes - 1));
  };
  const double valid = at_most_one_bad(86) * at_most_one_bad(85) * at_most_one_bad(85);
  const Counters down = rig.usp.counters();
  const Counters up = rig.dsp.counters();
  const std::uint64_t flits = down.flits_received + up.flits_received;
  expect_share(down.fec_corrected + up.fec_corrected, flits, valid - std::pow(good_byte, 256));
  expect_share(down.uncorrectable + up.uncorrectable, flits, 1 - valid);
  expect_share(down.crc_errors + up.crc_errors, flits, 1 - std::pow(good_byte, 250));
  EXPECT_GT(down.replays + up.replays, 0U);
  EXPECT_EQ(rig.dsp.recoveries(), 0U);
}

TEST(FlitModeErrors, TheSharesHoldWhenMostNopFlitsAreNeverBuilt) {
  Board board = board256(kPlain);
  board.channel.ber = 1e-5;
  Rig256 rig{board};
  Random random{1};
  for (int i = 0; i < 100'000; ++i) {
    (random.below(2) == 0 ? rig.host : rig.device).send(1);
    rig.run_for(1ns * random.below(20));
  }
  rig.settle();
  rig.expect_all_delivered();
  const Counters down = rig.usp.counters();
  expect_share(down.fec_corrected + down.uncorrectable, down.flits_received, 1 - std::pow(1 - 1e-5, 2048));
}

TEST(FlitModeErrors, ALinkThatFallsSilentAfterEveryFlitHasDeliveredIt) {
  for (const Offer& offer : {kPlain, kHinted}) {
    Board board = board256(offer);
    board.channel.burst_rate = 3e-5;  // One flit in 17 is lost.
    board.channel.burst_length = 40;
    board.dsp.retry_flits = 2;
    Rig256 rig{board};
    for (int i = 0; i < 3000 && !HasFailure(); ++i) {
      (i % 3 == 0 ? rig.device : rig.host).send(1);
      rig.settle();
      rig.expect_all_delivered();
    }
    EXPECT_GT(rig.dsp.counters().replays, 50U);
    EXPECT_GT(rig.dsp.counters().uncorrectable, 50U);
  }
}

TEST(FlitModeErrors, AnEvenHalfThatWasUsedAndThenFailsAfterTheFecIsLogged) {
  constexpr std::uint32_t kEvenHalfFailed = 1U << (16 + 7);
  for (const unsigned length : {8U, 40U}) {  // Only the longer makes the FEC mend the wrong byte.
    Board board = board256(kHinted);
    board.channel.burst_rate = 1e-6;
    board.channel.burst_length = length;
    Rig256 rig{board};
    rig.host.send(20'000);
    rig.settle();
    rig.expect_all_delivered();
    EXPECT_EQ((rig.usp.read(regs::PortRegister::kFlexBusControlStatus) & kEvenHalfFailed) != 0, length == 40);
  }
}

/// Random traffic both ways, with a Recovery, a stay in L1 or a change of width after each burst.
void stir(Rig256& rig, Random& random) {
  rig.host.send(random.below(120));
  rig.device.send(random.below(120));
  rig.run_for(1ns * random.below(300));
  const unsigned width = rig.dsp.outcome().value().width;
  switch (random.below(5)) {
    case 0: rig.dsp.request_recovery("test"); break;
    case 1: rig.usp.request_recovery("test"); break;
    case 2: rig.usp.request_width(std::max(width >> random.below(3), 1U)); break;
    default:
      rig.dsp.request(Directive::kL1);
      rig.usp.request(Directive::kL1);
      rig.run_for(1ns * random.below(20'000));
      rig.dsp.request(Directive::kWake);
      rig.usp.request(Directive::kWake);
  }
  if (random.below(2) == 0) {
    rig.run_for(1ns * random.below(6000));
    return;
  }
  rig.settle();
  rig.expect_all_delivered();
}

TEST(FlitModeErrors, RecoveriesAndL1LoseAndDuplicateNothing) {
  Random random{1};
  for (std::uint64_t seed = 0; seed < 24 && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    Board board = board256(seed % 2 == 0 ? kPlain : kHinted);
    board.seed = seed;
    board.dsp.rate = seed % 3 == 0 ? Rate::k16 : Rate::k64;
    board.dsp.width = 16U >> random.below(4);
    board.dsp.retry_flits = seed % 5 == 0 ? 7 : 511;
    board.usp.io_throttle = true;
    board.channel.delay = 1ns * (1 + random.below(60));
    board.channel.ber = seed % 4 < 2 ? 1e-4 : 0;
    board.channel.burst_rate = seed % 8 < 4 ? 5e-6 : 0;
    board.channel.burst_length = 32;
    Rig256 rig{board};
    if (seed % 7 < 3) rig.host.to_use = wire::Protocol::kIo;
    for (int round = 0; round < 80 && !HasFailure(); ++round) stir(rig, random);
    rig.settle();
    rig.expect_all_delivered();
    EXPECT_GT(rig.device.received, 3000U);
    EXPECT_GT(rig.dsp.recoveries(), 30U);
    EXPECT_GT(rig.dsp.counters().replays, 0U);
  }
}

TEST(FlitModeErrors, AChannelThatPassesNoFlitFailsTheHandshakeUntilThePortsGiveUp) {
  Board board = board256(kPlain);
  board.channel.burst_rate = 1e-2;
  board.dsp.rate = Rate::k32;
  board.dsp.attempts = board.usp.attempts = 1;
  const Rig256 rig{board};
  EXPECT_FALSE(rig.dsp.in_l0());
  EXPECT_GT(rig.dsp.recoveries(), 0U);
}

TEST(Bursts, RunAlongOneLaneAndOnIntoTheNextFlit) {
  BurstErrors bursts{1e-6, 33, Random{1}};
  bursts.skip(bursts.gap());
  std::array<std::uint8_t, 32> bytes{};
  bursts.damage(std::span{bytes}.first(6), 4);
  bursts.damage(std::span{bytes}.subspan(6), 4);
  EXPECT_EQ(bytes[0] & 1U, 1U);
  EXPECT_EQ(bytes[16], 1);
  for (std::size_t i = 0; i < bytes.size(); ++i) EXPECT_EQ(bytes[i] != 0, i % 4 == 0 && i <= 16) << i;
}

TEST(Bursts, TheFecMendsOneOf17BitsAtEveryWidthButNotOneOf32) {
  for (const unsigned width : {1U, 2U, 4U, 8U, 16U}) {
    for (const unsigned length : {17U, 32U}) {
      Board board = board256(kPlain);
      board.dsp.width = width;
      board.channel.burst_rate = 1e-6;
      board.channel.burst_length = length;
      Rig256 rig{board};
      rig.host.send(20'000);
      rig.settle();
      rig.expect_all_delivered();
      const Counters seen = rig.usp.counters();
      const auto [most, rest] = length == 17 ? std::pair{seen.fec_corrected, seen.uncorrectable}
                                             : std::pair{seen.uncorrectable, seen.fec_corrected};
      EXPECT_GT(most, 15U);
      EXPECT_LE(rest, length == 17 ? 1 : most);  // Two bursts may share a flit, and two flits a burst.
    }
  }
}

TEST(Bursts, Strike68BFlitsAtTheirRate) {
  Rig rig{{.channel = {.burst_rate = 1e-5, .burst_length = 1}}};
  rig.settle();
  rig.send(rig.host, 40'000);
  ASSERT_EQ(rig.device.received.size(), 40'000U);
  std::uint64_t damaged = 0;
  for (std::uint64_t i = 0; i < 40'000; ++i)
    damaged += rig.device.received[i].flit != Recorder::numbered(i) ? 1U : 0U;
  expect_share(damaged, 40'000, 1 - std::pow(1 - 1e-5, 8 * 66));
}

}  // namespace
}  // namespace flitlab::phy
