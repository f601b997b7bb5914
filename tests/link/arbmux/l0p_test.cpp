#include <gmock/gmock.h>

#include "link/arbmux/pair.h"

namespace flitlab::testing {
namespace {

using namespace std::chrono_literals;
using enum ArbMuxPair::End;
using enum wire::VlsmId;
using Order = arbmux::L0p::Order;
using Wish = arbmux::L0p::Wish;

ArbMuxPair link256() { return ArbMuxPair::active({.flit256 = true, .cachemem = true}); }

void reach(ArbMuxPair& pair, unsigned width) {
  for (const auto end : {kDp, kUp}) pair[end].handle_width(width, pair.now());
  pair.wait(1us);
}

TEST(L0p, AnAckHasTheRequesterChangeTheWidth) {
  ArbMuxPair pair = link256();
  pair.request(kUp, Wish{4});
  EXPECT_EQ(pair.settle(), (Log{"UP > L0p Request{x4}", "DP > L0p ACK{x4}"}));
  EXPECT_EQ(pair[kUp].poll_width_order(), (Order{4, true}));
  EXPECT_EQ(pair[kDp].poll_width_order(), (Order{4, false}));
}

TEST(L0p, TheWidestWishCountsOrElseTheNarrowestWithPriority) {
  const auto request = [](Wish io, Wish cachemem) {
    ArbMuxPair pair = link256();
    pair.request(kDp, io, kIo);
    pair.request(kDp, cachemem, kCacheMem);
    return pair.settle().at(0);
  };
  EXPECT_EQ(request({2}, {8}), "DP > L0p Request{x8}");
  EXPECT_EQ(request({2, true}, {8}), "DP > L0p Priority Request{x2}");
  EXPECT_EQ(request({4, true}, {1, true}), "DP > L0p Priority Request{x1}");
}

TEST(L0p, APortThatNeedsMoreRefusesUnlessTheRequestHasPriority) {
  ArbMuxPair pair = link256();
  pair.request(kDp, Wish{16});
  pair.request(kUp, Wish{4});
  EXPECT_EQ(pair.settle(), (Log{"UP > L0p Request{x4}", "DP > L0p NAK"}));
  pair.request(kUp, Wish{4, true});
  EXPECT_EQ(pair.settle(), (Log{"UP > L0p Priority Request{x4}", "DP > L0p ACK{x4}"}));
  reach(pair, 4);
  EXPECT_EQ(pair.settle(), Log{}) << "it is for the one that narrowed the link to widen it";
  pair.request(kUp, Wish{16});
  EXPECT_EQ(pair.settle(), (Log{"UP > L0p Request{x16}", "DP > L0p ACK{x16}"}));
}

TEST(L0p, APortWhosePriorityEndsGivesTheWidthBack) {
  for (const Wish afterwards : {Wish{0}, Wish{2}}) {
    ArbMuxPair pair = link256();
    pair.request(kUp, Wish{2, true});
    pair.settle();
    reach(pair, 2);
    pair.request(kUp, afterwards);
    EXPECT_EQ(pair.settle(), (Log{"UP > L0p Request{x16}", "DP > L0p ACK{x16}"}));
  }
}

TEST(L0p, RequestsThatCrossAreSettledByPciesRules) {
  const auto winner = [](Wish dp, Wish up) {
    ArbMuxPair pair = link256();
    pair.request(kDp, dp);
    pair.request(kUp, up);
    for (const auto end : {kDp, kUp}) pair.send(end);
    pair.settle();
    const Order order = pair[kDp].poll_width_order().value();
    EXPECT_EQ(pair[kUp].poll_width_order(), (Order{order.width, !order.initiator}));
    return order.initiator ? kDp : kUp;
  };
  EXPECT_EQ(winner({4}, {8}), kUp);
  EXPECT_EQ(winner({4}, {4}), kDp);
  EXPECT_EQ(winner({8}, {2, true}), kUp);
  EXPECT_EQ(winner({1, true}, {2, true}), kDp);
}

TEST(L0p, TheNextRequestWaitsAMicrosecondAfterAChange) {
  ArbMuxPair pair = link256();
  pair.request(kUp, Wish{4});
  pair.settle();
  pair.request(kUp, Wish{8});
  for (const auto end : {kDp, kUp}) pair[end].handle_width(4, pair.now());
  pair.wait(1us - Duration{1});
  EXPECT_FALSE(pair[kUp].has_almp());
  pair.wait(Duration{1});
  EXPECT_TRUE(pair[kUp].has_almp());
}

TEST(L0p, AResponseThatARecoveryOvertookIsDiscarded) {
  ArbMuxPair pair = link256();
  pair.request(kUp, Wish{4});
  pair.send(kUp);
  pair.recover();
  EXPECT_FALSE(pair[kUp].has_almp()) << "one request is outstanding";
  pair.deliver(kUp);
  pair.send(kDp);
  pair.deliver(kDp);
  EXPECT_EQ(pair[kUp].poll_width_order(), std::nullopt);
  EXPECT_THAT(pair.settle(), ::testing::Contains("UP > L0p Request{x4}").Times(2));
  EXPECT_EQ(pair[kUp].poll_width_order(), (Order{4, true}));
}

TEST(L0p, AWidthNotReachedIn24MillisecondsMeansRecovery) {
  ArbMuxPair pair = link256();
  pair.request(kUp, Wish{4});
  pair.settle();
  pair.wait(24ms - Duration{1});
  EXPECT_EQ(pair.take_log(), Log{});
  pair.wait(Duration{1});
  EXPECT_EQ(pair.take_log(), (Log{"DP asks for Recovery", "Recovery"}));
}

TEST(L0p, APriorityWishIsACeilingAndNoReasonToWiden) {
  ArbMuxPair pair = link256();
  pair.request(kDp, Wish{16, true});
  pair.request(kUp, Wish{4});
  EXPECT_EQ(pair.settle(), (Log{"UP > L0p Request{x4}", "DP > L0p ACK{x4}"}));
  reach(pair, 4);
  EXPECT_EQ(pair.settle(), Log{});
}

TEST(L0p, AnUnansweredRequestTimesOut) {
  ArbMuxPair pair = link256();
  pair.request(kDp, Wish{4});
  pair.send(kDp);
  pair.wait(1ms);
  EXPECT_EQ(pair[kDp].poll_errors(), arbmux::ArbMux::kL0pTimeoutError);
}

TEST(L0p, TheWireStaysAwakeUntilTheHandshakeIsOver) {
  ArbMuxPair pair = ArbMuxPair::active({.flit256 = true});
  pair.request(kUp, Wish{4});
  for (const auto end : {kDp, kUp}) pair.request(end, wire::VlsmState::kL1_0);
  pair.settle();
  EXPECT_EQ(pair[kUp].phy_request(), wire::VlsmState::kActive);
  reach(pair, 4);
  EXPECT_EQ(pair[kUp].phy_request(), wire::VlsmState::kL1_0);
}

}  // namespace
}  // namespace flitlab::testing
