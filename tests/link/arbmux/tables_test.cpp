// Every row of Tables 5-2, 5-3 and 5-4, reached by exchanging ALMPs.

#include <gmock/gmock.h>

#include <algorithm>
#include <numeric>

#include "base/random.h"
#include "link/arbmux/pair.h"

namespace flitlab::testing {
namespace {

using namespace std::chrono_literals;
using enum wire::VlsmState;
using enum ArbMuxPair::End;
using enum wire::VlsmId;
using arbmux::State;

std::set<unsigned> rows(unsigned first, unsigned last) {
  std::vector<unsigned> all(last - first + 1);
  std::iota(all.begin(), all.end(), first);
  return {all.begin(), all.end()};
}

/// The table in words: Active wins, Reset abstains, and otherwise the shallower state does.
State expected_request(State io, State cachemem) {
  if (io == kActive || cachemem == kActive) return kActive;
  if (io == kReset || cachemem == kReset) return std::max(io, cachemem);
  return std::min(io, cachemem);
}

/// A vLSM stays in Reset if its handshake is lost.
ArbMuxPair brought_to(State io, State cachemem) {
  ArbMuxPair pair{{.cachemem = true}};
  const std::array wanted{io, cachemem};
  pair.send(kDp);
  for (const State state : wanted) state == kReset ? pair.drop(kDp) : void(pair.deliver(kDp));
  pair.settle();
  for (std::size_t layer = 0; layer < wanted.size(); ++layer) {
    if (!is_pm(wanted[layer])) continue;
    for (const auto end : {kDp, kUp}) pair.request(end, wanted[layer], arbmux::kLayers[layer]);
  }
  pair.settle();
  return pair;
}

TEST(Table52, EveryPairOfStatesGivesItsRequest) {
  for (const State io : arbmux::table::kHeadings) {
    for (const State cachemem : arbmux::table::kHeadings) {
      SCOPED_TRACE(fmt::format("{} and {}", name(io), name(cachemem)));
      ArbMuxPair pair = brought_to(io, cachemem);
      ASSERT_EQ(pair[kUp].vlsm(kIo).state(), io);
      ASSERT_EQ(pair[kUp].vlsm(kCacheMem).state(), cachemem);
      EXPECT_EQ(arbmux::phy_request(io, cachemem), expected_request(io, cachemem));
      // One that is in Reset here is still trying to leave it, and needs the link awake for that.
      EXPECT_EQ(pair[kUp].phy_request(),
                io == kReset || cachemem == kReset ? kActive : expected_request(io, cachemem));
    }
  }
}

TEST(Table52, AVlsmThatIsNotInUseLetsTheOtherDecide) {
  for (const State state : {kL1_0, kL1_3, kL2}) {
    ArbMuxPair pair = ArbMuxPair::active({});
    for (const auto end : {kDp, kUp}) pair.request(end, state);
    pair.settle();
    EXPECT_EQ(pair[kDp].phy_request(), state);
  }
}

/// Requests, ALMPs, corruption and Recoveries in any order.
void stir(ArbMuxPair& pair, Random& random, bool flit256, std::span<const State> wishes) {
  for (int step = 0; step < 60; ++step) {
    const auto end = static_cast<ArbMuxPair::End>(random.below(2));
    const std::uint64_t dice = random.below(20);
    if (dice < 7) {
      pair.send(end);
    } else if (dice < 14) {
      pair.deliver(end, !flit256 && random.below(16) == 0);
    } else if (dice < 18) {
      pair.request(end, wishes[random.below(wishes.size())], arbmux::kLayers[random.below(2)]);
    } else if (dice < 19) {
      pair.recover();
    } else {
      pair.wait(1us);
    }
  }
}

void wake(ArbMuxPair& pair) {
  for (int round = 0; round < 2; ++round) {
    for (const auto end : {kDp, kUp}) {
      for (const auto layer : arbmux::kLayers) pair.request(end, kActive, layer);
    }
    pair.settle();
    pair.wait(1us);
    pair.settle();
  }
}

TEST(Tables, WhateverHappensBothEndsReturnToActiveAndBreakNoRule) {
  constexpr std::array kWishes{kActive, kL1_0, kL1_0, kL1_2, kDapm};
  Random random{1};
  for (int run = 0; run < 2000; ++run) {
    const bool flit256 = run % 2 == 0;
    ArbMuxPair pair{{.flit256 = flit256, .cachemem = true}};
    stir(pair, random, flit256, kWishes);
    wake(pair);
    ASSERT_THAT(pair.broken_rules, ::testing::IsEmpty()) << "run " << run;
    for (const auto end : {kDp, kUp}) {
      for (const auto layer : arbmux::kLayers)
        ASSERT_TRUE(pair[end].vlsm(layer).may_transmit()) << "run " << run;
      ASSERT_EQ(pair[end].poll_timeout(), kNever);
    }
  }
}

TEST(Tables, EveryRowOfTheOtherTwoIsReached) {
  constexpr std::array kWishes{kActive, kL1_0, kL1_0, kL2, kL2};
  constexpr std::array kEndings{kReset, kLinkReset, kLinkDisable, kLinkError};
  Random random{2};
  std::set<unsigned> transitions;
  std::set<unsigned> resolutions;
  for (unsigned run = 0; run < 1500; ++run) {
    const bool flit256 = run % 5 == 0;
    ArbMuxPair pair{{.flit256 = flit256, .cachemem = true}};
    for (int round = 0; round < 2; ++round) stir(pair, random, flit256, kWishes);
    pair.set_link_state(kEndings[run % kEndings.size()]);
    pair.set_link_state(kReset);
    ASSERT_THAT(pair.broken_rules, ::testing::IsEmpty()) << "run " << run;
    transitions.merge(pair.transition_rows);
    resolutions.merge(pair.resolution_rows);
  }
  EXPECT_EQ(transitions, rows(0, 16));
  EXPECT_EQ(resolutions, rows(1, 17));
}

TEST(Table53, LinkErrorOutranksLinkDisableWhichOutranksLinkReset) {
  ArbMuxPair pair = ArbMuxPair::active({});
  for (const State state :
       {kLinkReset, kLinkDisable, kLinkReset, kLinkError, kLinkDisable, kLinkReset, kReset}) {
    pair.set_link_state(state);
  }
  EXPECT_EQ(pair.take_log(),
            (Log{"DP is LinkReset", "UP is LinkReset", "DP is LinkDisable", "UP is LinkDisable",
                 "DP is LinkError", "UP is LinkError", "DP is Reset", "UP is Reset"}));
}

TEST(Table54, ALostL2StatusLeadsOutOfL2) {
  ArbMuxPair pair = ArbMuxPair::active({});
  for (const auto end : {kDp, kUp}) pair.request(end, kL2);
  pair.send(kUp);
  pair.deliver(kUp);
  pair.send(kDp);
  pair.recover();
  EXPECT_THAT(pair.settle(),
              ::testing::IsSupersetOf({"UP row 8", "UP is Reset", "DP row 15", "UP > Request{Active}"}));
  EXPECT_EQ(pair[kDp].phy_request(), kReset);
}

TEST(Table54, APairThatItDoesNotListIsALinkError) {
  ArbMuxPair pair = ArbMuxPair::active({});
  pair.recover();
  pair.insert(kUp, encode(wire::Almp{.state = kL1_0}));  // Row 7, which cannot apply to a Downstream Port.
  pair.deliver(kUp);
  EXPECT_THAT(pair.broken_rules, ::testing::ElementsAre("arbmux.status-resolution"));
  EXPECT_EQ(pair[kDp].phy_request(), kLinkError);
}

}  // namespace
}  // namespace flitlab::testing
