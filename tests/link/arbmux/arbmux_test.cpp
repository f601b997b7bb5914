#include <gmock/gmock.h>

#include "link/arbmux/pair.h"
#include "link/arbmux/registers.h"

namespace flitlab::testing {
namespace {

using namespace std::chrono_literals;
using enum wire::VlsmState;
using enum ArbMuxPair::End;
using enum wire::VlsmId;
using arbmux::Arbiter;
using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::IsEmpty;
using Kind = wire::Almp::Kind;

std::uint32_t almp(Kind kind, wire::VlsmState state) { return encode(wire::Almp{kIo, kind, state}); }

TEST(UnexpectedAlmp, EachOfTheThreeKindsForcesRecoveryIn68BMode) {
  ArbMuxPair synchronizing = ArbMuxPair::active({});
  synchronizing.recover();
  synchronizing.insert(kUp, almp(Kind::kRequest, kActive));
  ArbMuxPair requesting{{}};
  requesting.send(kDp);
  requesting.insert(kUp, almp(Kind::kRequest, kL1_0));
  ArbMuxPair resting = ArbMuxPair::active({});
  resting.insert(kUp, almp(Kind::kStatus, kActive));
  for (ArbMuxPair* pair : {&synchronizing, &requesting, &resting}) {
    pair->deliver(kUp);
    EXPECT_THAT(pair->settle(), Contains("DP asks for Recovery"));
    EXPECT_TRUE((*pair)[kDp].vlsm(kIo).may_transmit());
  }
}

TEST(UnexpectedAlmp, IsOnlyLoggedIn256BModeUnlessAParameterSaysOtherwise) {
  for (const bool recover : {false, true}) {
    ArbMuxPair pair = ArbMuxPair::active({.flit256 = true, .dp = {.recover_on_unexpected = recover}});
    pair.insert(kUp, almp(Kind::kStatus, kActive));
    EXPECT_EQ(pair.settle(), (recover ? Log{"DP asks for Recovery", "Recovery"} : Log{}));
    EXPECT_THAT(pair.broken_rules, ElementsAre("arbmux.unexpected-almp"));
  }
}

TEST(UnexpectedAlmp, What68BModeLacksIsAReservedEncodingThere) {
  for (const std::uint32_t word :
       {0U, almp(Kind::kStatus, kActivePmnak), encode(wire::L0pAlmp{.width = 4})}) {
    ArbMuxPair pair = ArbMuxPair::active({});
    pair.insert(kDp, word);
    EXPECT_THAT(pair.settle(), Contains("UP asks for Recovery"));
    EXPECT_THAT(pair.broken_rules, ElementsAre("arbmux.almp-encoding"));
  }
}

TEST(Retrain, ALinkLayersRequestGoesThroughTheVlsmsIn68BModeOnly) {
  ArbMuxPair narrow = ArbMuxPair::active({});
  narrow.request(kUp, kRetrain);
  EXPECT_THAT(narrow.settle(), Contains("DP is Retrain"));
  ArbMuxPair wide = ArbMuxPair::active({.flit256 = true});
  wide.request(kUp, kRetrain);
  EXPECT_EQ(wide.settle(), (Log{"UP asks for Recovery", "Recovery"}));
}

TEST(Watchdog, AnUnansweredRequestLeadsToRecoveryOnTimeAndNotBefore) {
  for (const bool flit256 : {false, true}) {
    ArbMuxPair pair{{.flit256 = flit256, .dp = {.watchdog = 5us}}};
    pair.send(kDp);
    pair.drop(kDp);
    pair.wait(5us - Duration{1});
    EXPECT_EQ(pair.take_log(), Log{"DP > Request{Active}"});
    pair.wait(Duration{1});
    EXPECT_THAT(pair.take_log(), Contains("DP asks for Recovery"));
    if (flit256) {
      EXPECT_EQ(pair.settle(), Log{}) << "replay may yet bring the answer";
      pair.wait(5us);
    }
    EXPECT_THAT(pair.settle(), ::testing::IsSupersetOf({"DP is Active", "UP is Active"}));
  }
}

TEST(Watchdog, DoesNotRepeatA256BRequestWhoseAnswerIsOnlyLate) {
  ArbMuxPair pair{{.flit256 = true}};
  pair.send(kDp);
  pair.wait(100us);
  EXPECT_THAT(pair.settle(), Contains("DP > Request{Active}").Times(1));
  EXPECT_THAT(pair.broken_rules, IsEmpty());
  EXPECT_TRUE(pair[kDp].vlsm(kIo).may_transmit());
  EXPECT_EQ(pair[kDp].poll_timeout(), kNever);
}

TEST(Watchdog, StartsItsCountAgainThoughOneVlsmSleeps) {
  ArbMuxPair pair = ArbMuxPair::active({.cachemem = true});
  for (const auto end : {kDp, kUp}) pair.request(end, kL1_0, kCacheMem);
  pair.settle();
  for (unsigned loss = 0; loss <= arbmux::ArbMux::kMaxWatchdogs; ++loss) {
    pair.recover();
    pair.send(kUp);
    pair.drop(kUp);
    pair.settle();
    pair.wait(100us);
    EXPECT_THAT(pair.settle(), ::testing::IsSupersetOf({"DP asks for Recovery", "DP is Active"}));
  }
  EXPECT_FALSE(pair[kDp].gave_up());
}

TEST(Watchdog, StartsItsCountAgainWhenAHandshakeEndsWithSending) {
  ArbMuxPair pair{{.flit256 = true}};
  pair.send(kDp);
  pair.wait(100us);
  pair.settle();
  ArbMuxPair undisturbed = ArbMuxPair::active({.flit256 = true});
  EXPECT_TRUE(pair[kDp] == undisturbed[kDp]);
}

TEST(Watchdog, AnUnansweredStatusExchangeLeadsToRecovery) {
  ArbMuxPair pair = ArbMuxPair::active({});
  pair.recover();
  pair.send(kUp);
  pair.drop(kUp);
  pair.settle();
  pair.wait(100us);
  EXPECT_THAT(pair.settle(), ::testing::IsSupersetOf({"DP asks for Recovery", "DP row 5", "DP is Active"}));
}

TEST(Watchdog, GivesUpOnAPartnerThatNeverAnswers) {
  ArbMuxPair pair{{}};
  while (pair[kDp].has_almp()) {
    pair.send(kDp);
    pair.wait(100us);
  }
  EXPECT_THAT(pair.take_log(), Contains("Recovery").Times(arbmux::ArbMux::kMaxWatchdogs));
  EXPECT_TRUE(pair[kDp].gave_up());
  EXPECT_EQ(pair[kDp].poll_timeout(), kNever);
}

TEST(PmEntry, IsAbortedAfterItsLastRetry) {
  ArbMuxPair pair = ArbMuxPair::active({.up = {.pm_retries = 1}});
  pair.request(kUp, kL1_0);
  for (int attempt = 0; attempt < 2; ++attempt) {
    EXPECT_EQ(pair.settle(), Log{"UP > Request{L1.0}"});
    pair.wait(1ms);
  }
  EXPECT_EQ(pair.settle(), (Log{"UP > Request{Active}", "DP > Status{Active}"}));
}

TEST(PmEntry, GoesOnIfTheLinkLayerAsksAgainBeforeTheAbortHasLeft) {
  ArbMuxPair pair = ArbMuxPair::active({.up = {.pm_retries = 0}});
  pair.request(kUp, kL1_0);
  pair.settle();
  pair.wait(1ms);
  pair.request(kUp, kL1_0);
  EXPECT_EQ(pair.settle(), Log{"UP > Request{L1.0}"});
  pair.wait(1ms);
  EXPECT_EQ(pair.settle(), (Log{"UP > Request{Active}", "DP > Status{Active}"}));
}

TEST(PmEntry, GrantsTheShallowerSubstateAndL2OnlyToBoth) {
  const auto outcome = [](wire::VlsmState up, wire::VlsmState dp) {
    ArbMuxPair pair = ArbMuxPair::active({});
    pair.request(kUp, up);
    pair.request(kDp, dp);
    pair.settle();
    return pair[kUp].vlsm(kIo).state();
  };
  EXPECT_EQ(outcome(kDapm, kL1_2), kL1_2);
  EXPECT_EQ(outcome(kDapm, kDapm), kL1_0);
  EXPECT_EQ(outcome(kL1_3, kL1_1), kL1_1);
  EXPECT_EQ(outcome(kL2, kL1_0), kActive);
  EXPECT_EQ(outcome(kActive, kL1_0), kActive) << "a Downstream Port never starts";
}

TEST(PmEntry, A256BLinkLayerHoldsItsRequestUntilTheAnswer) {
  ArbMuxPair pair = ArbMuxPair::active({.flit256 = true});
  pair.request(kUp, kL1_0);
  pair.settle();
  pair.request(kUp, kActive);
  EXPECT_EQ(pair.settle(), Log{});
  pair.wait(1us);
  EXPECT_EQ(pair.settle(), (Log{"DP > Status{Active.PMNAK}", "UP is Active.PMNAK", "UP is Active"}));
}

TEST(PmTimeout, CountsAMillisecondOfL0AndIsALinkError) {
  ArbMuxPair pair = ArbMuxPair::active({.flit256 = true});
  pair.request(kUp, kL1_0);
  pair.send(kUp);
  pair.drop(kUp);
  pair.recover(/*lasting=*/5ms);
  pair.wait(1ms - Duration{1});
  EXPECT_THAT(pair.broken_rules, IsEmpty());
  pair.wait(Duration{1});
  EXPECT_THAT(pair.broken_rules, ElementsAre("arbmux.pm-timeout"));
  EXPECT_EQ(pair[kUp].poll_errors(), arbmux::ArbMux::kPmTimeoutError);
  EXPECT_EQ(pair[kUp].phy_request(), kLinkError);
}

TEST(PmTimeout, CanBeTurnedOff) {
  ArbMuxPair pair = ArbMuxPair::active({.flit256 = true});
  pair[kUp].set_pm_timeout_enable(false);
  pair.request(kUp, kL1_0);
  pair.send(kUp);
  pair.wait(2ms);
  EXPECT_EQ(pair[kUp].poll_errors(), 0);
  EXPECT_EQ(pair[kUp].vlsm(kIo).state(), kActive);
}

TEST(ArbMuxRegisters, HaveTheirResetValuesAndAccessRules) {
  using enum regs::PortRegister;
  arbmux::Registers registers{{.io_weight = 3}};
  EXPECT_EQ(registers.read(kPmTimeoutControl), 1);
  EXPECT_EQ(registers.read(kArbMuxErrorMask), 3);
  EXPECT_EQ(registers.read(kIoWeight), 0x30);
  registers.log(3);
  registers.write(kArbMuxErrorStatus, 1, ~0U);
  EXPECT_EQ(registers.read(kArbMuxErrorStatus), 2);
  registers.write(kCacheMemWeight, ~0U, ~0U);
  EXPECT_EQ(registers.read(kCacheMemWeight), 0xF0);
  EXPECT_EQ(registers.arbiter().cachemem_weight, 15);
}

std::string turns(Arbiter arbiter) {
  std::string picks;
  for (int i = 0; i < 10; ++i) picks += arbiter.pick(true, true) == wire::Protocol::kIo ? 'i' : 'c';
  return picks;
}

TEST(Arbiter, SharesTheLinkByWeightOrByPriority) {
  EXPECT_EQ(turns({}), "icicicicic");
  EXPECT_EQ(turns({.io_weight = 2, .cachemem_weight = 3}), "iiccciiccc");
  EXPECT_EQ(turns({.policy = Arbiter::Policy::kIoFirst}), "iiiiiiiiii");
  EXPECT_EQ(turns({.policy = Arbiter::Policy::kCacheMemFirst}), "cccccccccc");
}

TEST(Arbiter, NeverIdlesWhileOneHasFlits) {
  Arbiter arbiter{.io_weight = 15};
  EXPECT_EQ(arbiter.pick(false, true), wire::Protocol::kCacheMem);
  EXPECT_EQ(arbiter.pick(true, false), wire::Protocol::kIo);
  EXPECT_EQ(arbiter.pick(false, false), wire::Protocol::kNull);
}

}  // namespace
}  // namespace flitlab::testing
