// The flows that chapter 5 of CXL 3.1 draws, each under the number of its figure.

#include <gmock/gmock.h>

#include "link/arbmux/pair.h"

namespace flitlab::testing {
namespace {

using namespace std::chrono_literals;
using enum wire::VlsmState;
using enum ArbMuxPair::End;
using enum wire::VlsmId;

Log operator+(Log first, const Log& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

Log active_handshake() {
  return {"DP > Request{Active}", "UP > Status{Active}", "UP > Request{Active}",
          "DP > Status{Active}",  "DP is Active",        "UP is Active"};
}

Log synchronization_in_reset() {
  return {"DP > Status{Reset}",
          "UP > Status{Reset}",
          "UP row 1",
          "UP > Request{Active}",
          "DP row 1",
          "DP > Status{Active}",
          "DP > Request{Active}",
          "UP > Status{Active}",
          "UP is Active",
          "DP is Active"};
}

ArbMuxPair asleep(const ArbMuxPair::Setup& setup) {
  ArbMuxPair pair = ArbMuxPair::active(setup);
  for (const auto end : {kDp, kUp}) {
    for (const auto layer : arbmux::kLayers) pair.request(end, kL1_0, layer);
  }
  pair.settle();
  return pair;
}

TEST(Chapter5, Figure2EntryToActiveTakesFourAlmps) {
  for (const bool flit256 : {false, true})
    EXPECT_EQ(ArbMuxPair{{.flit256 = flit256}}.settle(), active_handshake());
}

TEST(Chapter5, Figure3StatusExchangeReportsTheSnapshot) {
  ArbMuxPair pair = ArbMuxPair::active({});
  pair.recover();
  EXPECT_TRUE(pair[kDp].vlsm(kIo).synchronizing());
  EXPECT_EQ(pair.settle(), (Log{"Recovery", "DP snapshot Active", "DP is Retrain", "UP snapshot Active",
                                "UP is Retrain", "DP > Status{Active}", "UP > Status{Active}", "UP row 5",
                                "UP is Active", "DP row 5", "DP is Active"}));
  EXPECT_FALSE(pair[kDp].vlsm(kIo).synchronizing());
}

TEST(Chapter5, Figure4EachVlsmEntersActiveByItself) {
  ArbMuxPair pair{{.cachemem = true}};
  pair.send(kDp);
  pair.deliver(kDp);
  pair.send(kUp);
  EXPECT_TRUE(pair[kUp].vlsm(kIo).may_receive()) << "its receiver is active once it has sent Status";
  EXPECT_FALSE(pair[kUp].vlsm(kIo).may_transmit());
  EXPECT_EQ(pair.settle(),
            (Log{"DP > Request{Active}", "DP > cachemem Request{Active}", "UP > Status{Active}",
                 "UP > Request{Active}", "UP > cachemem Request{Active}", "UP > cachemem Status{Active}",
                 "DP > Status{Active}", "DP is Active", "DP > cachemem Status{Active}",
                 "DP cachemem is Active", "UP is Active", "UP cachemem is Active"}));
}

TEST(Chapter5, Figure5TheWireSleepsOnceBothVlsmsDo) {
  for (const bool flit256 : {false, true}) {
    ArbMuxPair pair = ArbMuxPair::active({.flit256 = flit256, .cachemem = true});
    for (const auto end : {kDp, kUp}) pair.request(end, kL1_0);
    EXPECT_EQ(pair.settle(), (Log{"UP > Request{L1.0}", "DP > Status{L1.0}", "DP is L1.0", "UP is L1.0"}));
    EXPECT_EQ(pair[kUp].phy_request(), kActive);
    EXPECT_TRUE(pair[kUp].vlsm(kCacheMem).may_transmit());
    for (const auto end : {kDp, kUp}) pair.request(end, kL1_0, kCacheMem);
    EXPECT_EQ(pair.settle(), (Log{"UP > cachemem Request{L1.0}", "DP > cachemem Status{L1.0}",
                                  "DP cachemem is L1.0", "UP cachemem is L1.0"}));
    EXPECT_EQ(pair[kDp].phy_request(), kL1_0);
    EXPECT_EQ(pair[kUp].phy_request(), kL1_0);
  }
}

TEST(Chapter5, Figure6ARefusedRequestIsRepeatedAfterAMillisecondAndOneStatusSettlesAll) {
  ArbMuxPair pair = ArbMuxPair::active({});
  pair.request(kUp, kL1_0);
  EXPECT_EQ(pair.settle(), Log{"UP > Request{L1.0}"});
  pair.wait(1ms - Duration{1});
  EXPECT_EQ(pair.settle(), Log{});
  pair.wait(Duration{1});
  EXPECT_EQ(pair.settle(), Log{"UP > Request{L1.0}"});
  pair.request(kDp, kL1_0);
  EXPECT_EQ(pair.settle(), (Log{"DP > Status{L1.0}", "DP is L1.0", "UP is L1.0"}));
  EXPECT_EQ(pair[kUp].poll_timeout(), kNever);
}

TEST(Chapter5, Figure7AnAbortBeforeAcceptanceGetsAStatusAndNoRequest) {
  ArbMuxPair pair = ArbMuxPair::active({});
  pair.request(kUp, kL1_0);
  pair.settle();
  pair.request(kUp, kActive);
  pair.send(kUp);
  EXPECT_FALSE(pair[kUp].vlsm(kIo).may_transmit());
  EXPECT_TRUE(pair[kDp].vlsm(kIo).may_transmit());
  EXPECT_EQ(pair.settle(), (Log{"UP > Request{Active}", "DP > Status{Active}"}));
  EXPECT_TRUE(pair[kUp].vlsm(kIo).may_transmit());
  pair.request(kDp, kL1_0);
  EXPECT_EQ(pair.settle(), Log{}) << "the aborted Request is forgotten";
}

TEST(Chapter5, Figure8AnAbortAfterAcceptanceEndsInRecovery) {
  ArbMuxPair pair = ArbMuxPair::active({});
  for (const auto end : {kDp, kUp}) pair.request(end, kL1_0);
  pair.send(kUp);
  pair.deliver(kUp);
  pair.send(kDp);
  pair.request(kUp, kActive);
  pair.send(kUp);
  pair.deliver(kUp);
  pair.deliver(kDp);
  EXPECT_EQ(pair.settle(),
            (Log{"UP > Request{L1.0}", "DP > Status{L1.0}", "DP is L1.0", "UP > Request{Active}",
                 "DP is Retrain", "UP asks for Recovery", "Recovery", "DP snapshot Retrain",
                 "UP snapshot Active", "UP is Retrain", "DP > Status{Retrain}", "UP > Status{Active}",
                 "UP row 6", "UP is Active", "DP row 9", "DP is Active"}));
  EXPECT_THAT(pair.broken_rules, ::testing::IsEmpty());
}

TEST(Chapter5, Figure9PmnakComesAfterAMicrosecondAndTheLinkLayerReturnsToActive) {
  ArbMuxPair pair = ArbMuxPair::active({.flit256 = true});
  pair.request(kUp, kL1_0);
  pair.settle();
  pair.wait(1us - Duration{1});
  EXPECT_EQ(pair.settle(), Log{});
  pair.wait(Duration{1});
  EXPECT_EQ(pair.settle(), (Log{"DP > Status{Active.PMNAK}", "UP is Active.PMNAK"}));
  EXPECT_TRUE(pair[kUp].vlsm(kIo).may_receive());
  EXPECT_FALSE(pair[kUp].vlsm(kIo).may_transmit());
  pair.request(kUp, kActive);
  EXPECT_EQ(pair.settle(), Log{"UP is Active"});
}

TEST(Chapter5, Figure10BothVlsmsSynchronizeAfterRecovery) {
  ArbMuxPair pair = ArbMuxPair::active({.cachemem = true});
  pair.recover();
  pair.take_log();
  EXPECT_EQ(pair.settle(),
            (Log{"DP > Status{Active}", "DP > cachemem Status{Active}", "UP > Status{Active}", "UP row 5",
                 "UP is Active", "UP > cachemem Status{Active}", "UP cachemem row 5", "UP cachemem is Active",
                 "DP row 5", "DP is Active", "DP cachemem row 5", "DP cachemem is Active"}));
}

TEST(Chapter5, Figure11L1IsLeftThroughRecoverySynchronizationAndRetrain) {
  ArbMuxPair pair = asleep({});
  pair.request(kDp, kActive);
  EXPECT_EQ(pair[kDp].phy_request(), kActive);
  pair.recover();
  EXPECT_EQ(pair.settle(), (Log{"Recovery", "DP snapshot L1.0", "UP snapshot L1.0", "DP > Status{L1.0}",
                                "UP > Status{L1.0}", "UP row 14", "DP row 14", "DP > Request{Active}",
                                "UP is Retrain", "UP > Status{Active}", "UP > Request{Active}",
                                "DP is Retrain", "DP > Status{Active}", "DP is Active", "UP is Active"}));
}

TEST(Chapter5, Figure12BothEndsHideEarlyRecoveries) {
  ArbMuxPair pair{{}};
  EXPECT_FALSE(pair[kUp].has_almp()) << "the Downstream Port speaks first";
  EXPECT_EQ(pair.settle(), active_handshake());
}

TEST(Chapter5, Figure13BothEndsShowEarlyRecoveries) {
  ArbMuxPair pair{{.dp = {.show_early_recoveries = true}, .up = {.show_early_recoveries = true}}};
  EXPECT_FALSE(pair[kUp].has_almp());
  EXPECT_EQ(pair.settle(), (Log{"DP snapshot Reset", "UP snapshot Reset"} + synchronization_in_reset()));
}

/// After the Recovery, the Upstream Port's Status does not wait for the other.
Log recovery_in_reset() {
  return {"UP asks for Recovery",
          "Recovery",
          "DP snapshot Reset",
          "UP snapshot Reset",
          "UP > Status{Reset}",
          "DP > Status{Reset}",
          "DP row 1",
          "DP > Request{Active}",
          "UP row 1",
          "UP > Status{Active}",
          "UP > Request{Active}",
          "DP > Status{Active}",
          "DP is Active",
          "UP is Active"};
}

TEST(Chapter5, Figure14OnlyTheUpstreamPortShowsEarlyRecoveries) {
  ArbMuxPair pair{{.up = {.show_early_recoveries = true}}};
  EXPECT_EQ(pair.settle(), (Log{"UP snapshot Reset", "DP > Request{Active}"} + recovery_in_reset()));
  EXPECT_THAT(pair.broken_rules, ::testing::IsEmpty());
}

TEST(Chapter5, Figure15OnlyTheDownstreamPortShowsEarlyRecoveries) {
  ArbMuxPair pair{{.dp = {.show_early_recoveries = true}}};
  EXPECT_EQ(pair.settle(), (Log{"DP snapshot Reset", "DP > Status{Reset}"} + recovery_in_reset()));
}

TEST(Chapter5, Figure16ASnapshotOutlastsASecondRecovery) {
  ArbMuxPair pair = ArbMuxPair::active({.cachemem = true});
  pair.recover();
  for (const auto end : {kDp, kUp}) pair.send(end);
  pair.deliver(kUp);
  pair.deliver(kUp);
  pair.deliver(kDp);
  pair.take_log();
  EXPECT_EQ(pair[kUp].vlsm(kCacheMem).state(), kRetrain);
  pair.deliver(kDp, /*corrupt=*/true);
  EXPECT_EQ(pair.take_log(), (Log{"UP asks for Recovery", "Recovery", "DP snapshot Active", "DP is Retrain",
                                  "DP cachemem snapshot Active", "DP cachemem is Retrain",
                                  "UP snapshot Active", "UP is Retrain", "UP cachemem snapshot Active"}));
  EXPECT_THAT(pair.settle(), ::testing::IsSupersetOf({"UP > cachemem Status{Active}", "UP cachemem row 5",
                                                      "UP cachemem is Active", "DP cachemem is Active"}));
}

TEST(Chapter5, Figure17AWakeThatCrossesTheEiosAbortsL1) {
  ArbMuxPair pair = asleep({.cachemem = true});
  pair.request(kDp, kActive, kCacheMem);
  pair.send(kDp);
  EXPECT_EQ(pair[kUp].phy_request(), kL1_0) << "so an EIOS is on its way";
  EXPECT_EQ(pair[kDp].phy_request(), kActive) << "so that EIOS means Recovery";
  pair.deliver(kDp);
  pair.recover();
  EXPECT_EQ(pair.settle(), (Log{"DP > cachemem Request{Active}",
                                "UP cachemem is Retrain",
                                "Recovery",
                                "DP snapshot L1.0",
                                "DP cachemem snapshot L1.0",
                                "UP snapshot L1.0",
                                "UP cachemem snapshot Retrain",
                                "DP > Status{L1.0}",
                                "DP > cachemem Status{L1.0}",
                                "UP > Status{L1.0}",
                                "UP row 14",
                                "UP > cachemem Status{Retrain}",
                                "UP cachemem row 11",
                                "UP > cachemem Request{Active}",
                                "DP row 14",
                                "DP cachemem row 13",
                                "DP cachemem is Retrain",
                                "DP > cachemem Status{Active}",
                                "DP > cachemem Request{Active}",
                                "UP > cachemem Status{Active}",
                                "UP cachemem is Active",
                                "DP cachemem is Active"}));
  EXPECT_EQ(pair[kDp].vlsm(kIo).state(), kL1_0);
}

}  // namespace
}  // namespace flitlab::testing
