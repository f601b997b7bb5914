#include "link/arbmux/arbmux.h"

#include <gmock/gmock.h>

#include <string>
#include <vector>

#include "base/random.h"
#include "base/rules/arbmux.h"
#include "link/arbmux/arbiter.h"

namespace flitlab::arbmux {
namespace {

using ::testing::ElementsAre;
using wire::Almp;
using Log = std::vector<std::string>;

struct Pair {
  /// Passes one ALMP, and goes through Recovery if the receiver asks. False if there was none.
  bool pass(bool down, bool corrupt = false) {
    ArbMux& from = down ? dp : up;
    if (!from.has_almp()) return false;
    wire::Flit68 flit = from.poll_almp();
    log.push_back((down ? "DP " : "UP ") + to_string(*wire::decode_almp(*almp_word(flit))));
    flit.payload[2] ^= corrupt ? 1U : 0U;
    if (const auto fault = (down ? up : dp).handle_almp(flit)) {
      log.emplace_back(fault->rule == nullptr ? "corrupt" : fault->rule->id);
      recover();
    }
    return true;
  }

  void recover() {
    dp.handle_recovery();
    up.handle_recovery();
  }

  Log settle() {
    for (bool busy = true; busy && log.size() < 1000;) {
      busy = pass(true);
      busy |= pass(false);
    }
    EXPECT_TRUE(dp.active() && up.active());
    return std::exchange(log, {});
  }

  bool cachemem = false;
  ArbMux dp{Direction::kDown, cachemem};
  ArbMux up{Direction::kUp, cachemem};
  Log log;
};

TEST(ArbMux, FourAlmpsForEachVlsmAndTheDownstreamPortSpeaksFirst) {
  Pair pair{.cachemem = true};
  EXPECT_FALSE(pair.up.has_almp());
  EXPECT_THAT(pair.settle(), ElementsAre("DP io Request{Active}", "UP io Request{Active}", "DP io Status{Active}",
                                         "UP io Status{Active}", "DP cachemem Request{Active}", "UP cachemem Request{Active}",
                                         "DP cachemem Status{Active}", "UP cachemem Status{Active}"));
}

TEST(ArbMux, ActiveTakesAStatusBothSentAndReceived) {
  Pair pair;
  pair.pass(true);
  pair.pass(false);
  pair.pass(true);
  EXPECT_FALSE(pair.dp.active());
  EXPECT_FALSE(pair.up.active());
  pair.pass(false);
  EXPECT_TRUE(pair.dp.active() && pair.up.active());
}

TEST(ArbMux, ARecoveryIsFollowedByAStatusEachWay) {
  Pair pair;
  pair.settle();
  pair.recover();
  EXPECT_EQ(pair.dp.io().state(), State::kRetrain);
  EXPECT_THAT(pair.settle(), ElementsAre("DP io Status{Active}", "UP io Status{Active}"));
}

TEST(ArbMux, TheSnapshotOutlastsASecondRecovery) {
  Pair pair;
  pair.settle();
  pair.recover();
  pair.pass(true, /*corrupt=*/true);
  EXPECT_THAT(pair.settle(), ElementsAre("DP io Status{Active}", "corrupt", "DP io Status{Active}", "UP io Status{Active}"));
}

TEST(ArbMux, ARequestDuringSynchronizationForcesRecovery) {
  Pair pair;
  pair.up.handle_recovery();
  Log log = pair.settle();
  log.resize(5);
  EXPECT_THAT(log, ElementsAre("DP io Request{Active}", "arbmux.unexpected-almp", "UP io Status{Reset}",
                               "DP io Status{Reset}", "UP io Request{Active}"));
}

TEST(ArbMux, AStatusThatAnswersNothingForcesRecovery) {
  Pair pair;
  pair.dp.handle_recovery();
  Log log = pair.settle();
  log.resize(3);
  EXPECT_THAT(log, ElementsAre("DP io Status{Reset}", "arbmux.unexpected-almp", "UP io Status{Reset}"));
}

TEST(ArbMux, AnUndefinedPairAndAReservedEncodingAreViolations) {
  ArbMux mux{Direction::kDown, false};
  mux.handle_recovery();
  EXPECT_EQ(mux.handle_almp(wire::almp_flit68(encode(Almp{.state = State::kRetrain})))->rule, &rules::kStatusResolution);
  EXPECT_EQ(mux.handle_almp(wire::almp_flit68(0))->rule, &rules::kAlmpEncoding);
}

TEST(ArbMux, ReachesActiveWhateverIsCorruptedAndWhenever) {
  Random random{1};
  for (int run = 0; run < 500; ++run) {
    Pair pair{.cachemem = true};
    for (int step = 0; step < 30; ++step) {
      pair.pass(random.below(2) == 0, random.below(8) == 0);
      if (random.below(12) == 0) pair.recover();
    }
    ASSERT_THAT(pair.settle(), ::testing::Each(::testing::Not(::testing::StartsWith("arbmux."))));
  }
}

std::string turns(Arbiter arbiter) {
  std::string picks;
  for (int i = 0; i < 10; ++i) picks += arbiter.pick(true, true) == wire::Protocol::kIo ? 'i' : 'c';
  return picks;
}

TEST(Arbiter, SharesTheLinkByWeight) {
  EXPECT_EQ(turns({}), "icicicicic");
  EXPECT_EQ(turns({.io_weight = 2, .cachemem_weight = 3}), "iiccciiccc");
}

TEST(Arbiter, NeverIdlesWhileOneHasFlits) {
  Arbiter arbiter{.io_weight = 15};
  EXPECT_EQ(arbiter.pick(false, true), wire::Protocol::kCacheMem);
  EXPECT_EQ(arbiter.pick(true, false), wire::Protocol::kIo);
  EXPECT_EQ(arbiter.pick(false, false), wire::Protocol::kNull);
}

}  // namespace
}  // namespace flitlab::arbmux
