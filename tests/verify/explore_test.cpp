#include <gmock/gmock.h>

#include <algorithm>

#include "verify/explore/graph.h"
#include "verify/explore/link.h"
#include "verify/explore/moves.h"
#include "verify/explore/search.h"

namespace flitlab::explore {
namespace {

using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

/// The counterexample for `check`, or an empty one.
Counterexample breaking(Check check, const Setup& setup) {
  const Outcome outcome = search(setup);
  const auto found = std::ranges::find(outcome.counterexamples, check, &Counterexample::check);
  return found == outcome.counterexamples.end() ? Counterexample{} : *found;
}

std::vector<std::string> texts(const Counterexample& found) {
  std::vector<std::string> lines;
  for (const Ladder::Rung& rung : found.ladder.rungs())
    lines.push_back((rung.side == kDsp ? "DP " : "UP ") + rung.text);
  return lines;
}

TEST(Explore, OneVlsmIn68BModeIsCleanAndUsesEveryRowOfTable54) {
  const Outcome outcome = search({.vlsms = 1, .bound = {.faults = 3, .in_flight = 4}});
  EXPECT_TRUE(outcome.complete);
  EXPECT_THAT(outcome.counterexamples, IsEmpty());
  EXPECT_EQ(outcome.resolution_rows.size(), arbmux::table::kResolutions.size());
}

TEST(Explore, TheOtherLinksAreCleanWithinASmallBound) {
  for (const explore::Setup& setup : std::to_array<explore::Setup>({
           {.vlsms = 2, .bound = {.requests = 2, .faults = 1, .in_flight = 2}},
           {.flit256 = true, .vlsms = 1, .bound = {.requests = 2, .faults = 1, .in_flight = 3}},
           {.flit256 = true, .vlsms = 2, .bound = {.requests = 5, .faults = 0, .in_flight = 2}},
       })) {
    const Outcome outcome = search(setup);
    EXPECT_TRUE(outcome.complete);
    EXPECT_THAT(outcome.counterexamples, IsEmpty());
    EXPECT_GT(outcome.states, 5'000);
  }
}

TEST(Explore, AnUndisturbedHandshakeHasAStateForEachSendingAndEachArrival) {
  // The start, and four ALMPs in a fixed order.
  EXPECT_EQ(search({.flit256 = true, .vlsms = 1, .bound = {.requests = 0, .in_flight = 1}}).states, 9);
  // With room for two, the Upstream Port's Request may also leave before its Status has arrived.
  EXPECT_EQ(search({.flit256 = true, .vlsms = 1, .bound = {.requests = 0, .in_flight = 2}}).states, 10);
}

TEST(Explore, ARecoveryOfAnActiveLinkLeadsBackToTheSameState) {
  const explore::Setup setup{.bound = {.in_flight = 2}};
  Link link{setup};
  const auto settle = [&](World world) {
    for (std::vector<Move> moves;;) {
      list_moves(setup, link.ends(), world, moves);
      const auto next = std::ranges::find(moves, Move::Cost::kSettling, &Move::cost);
      if (next == moves.end()) return world;
      world = link.after(world, *next);
    }
  };
  const World active = settle(link.start(0));
  const World disturbed = link.after(active, {Move::Kind::kRecover, kUsp});
  EXPECT_FALSE(disturbed == active);
  EXPECT_TRUE(settle(disturbed) == active);
  for (unsigned start = 1; start < link.starts(); ++start) EXPECT_TRUE(settle(link.start(start)) == active);
}

TEST(Explore, MoreOfTheBoundReachesMoreStates) {
  const auto states = [](Bound bound) { return search({.vlsms = 1, .bound = bound}).states; };
  const std::size_t base = states({1, 1, 1});
  EXPECT_GT(states({2, 1, 1}), base);
  EXPECT_GT(states({1, 2, 1}), base);
  EXPECT_GT(states({1, 1, 2}), base);
  EXPECT_EQ(states({Bound::kMaxRequests, 1, 1}), states({std::nullopt, 1, 1}));
}

TEST(ExploreFinds, ADeadlockWhenAnAlmpIsDroppedAndThereIsNoWatchdog) {
  explore::Setup setup{.vlsms = 1, .bound = {.faults = 1, .in_flight = 3}, .drop = true};
  EXPECT_THAT(search(setup).counterexamples, IsEmpty());
  setup.watchdog = false;
  EXPECT_THAT(texts(breaking(Check::kDeadlock, setup)),
              ElementsAre("DP ALMP io Request{Active}", "UP *** io Request{Active} is dropped",
                          "DP !!! io stays in Reset, waiting", "UP !!! io stays in Reset, waiting"));
}

TEST(ExploreFinds, AFlitTowardAReceiverThatIsNotReadyWhenAStatusIsInserted) {
  const Counterexample found =
      breaking(Check::kReceiverReady, {.vlsms = 1, .bound = {.requests = 0, .faults = 1}, .insert = true});
  EXPECT_EQ(found.ladder.steps(), 3);
  EXPECT_THAT(texts(found), ::testing::IsSupersetOf({"DP *** io Status{Active} is inserted",
                                                     "UP !!! a flit of io can arrive, in Reset"}));
}

TEST(ExploreFinds, AnUndefinedRowWhenAStatusIsInserted) {
  const Counterexample found =
      breaking(Check::kStatusResolution, {.vlsms = 1, .bound = {.requests = 0, .faults = 1}, .insert = true});
  EXPECT_EQ(found.ladder.steps(), 1);
  EXPECT_THAT(texts(found), Contains("DP !!! arbmux.status-resolution: io Status{L1.0} came"));
}

TEST(ExploreFinds, EndsThatRestInDifferentStates) {
  const Counterexample found = breaking(
      Check::kAgreement, {.vlsms = 1, .bound = {.requests = 2, .faults = 3, .in_flight = 2}, .insert = true});
  EXPECT_THAT(texts(found), ::testing::IsSupersetOf({"DP !!! io stays in L1.0", "UP !!! io stays in L2"}));
}

TEST(ExploreFinds, ALinkErrorAndAnUnexpectedAlmpWhenA256BAlmpIsDropped) {
  const explore::Setup setup{.flit256 = true, .vlsms = 1, .bound = {1, 1, 3}, .drop = true};
  EXPECT_THAT(texts(breaking(Check::kAgreement, setup)), Contains(HasSubstr("arbmux.pm-timeout")));
  EXPECT_THAT(texts(breaking(Check::kUnexpectedAlmp, setup)), Contains(HasSubstr("arbmux.unexpected-almp")));
}

TEST(ExploreFinds, ALivelockWhenTheUpstreamPortMaySleepAgainAtOnce) {
  for (const bool flit256 : {false, true}) {
    explore::Setup setup{.flit256 = flit256, .vlsms = 1, .bound = {.requests = 3}};
    EXPECT_THAT(search(setup).counterexamples, IsEmpty());
    setup.dwell = false;
    const Counterexample found = breaking(Check::kAgreement, setup);
    EXPECT_EQ(found.repeats_from, 16);
    EXPECT_EQ(found.ladder.steps(), flit256 ? 18 : 22);
    EXPECT_THAT(texts(found), Contains("UP EIOS"));
  }
}

TEST(Graph, FindsTheShortestCycleThroughTheLowestVertexOnAny) {
  const auto first_cycle = [](const std::vector<std::vector<Graph::Vertex>>& rows) {
    Graph graph;
    for (const auto& successors : rows) graph.add(successors);
    return graph.first_cycle();
  };
  EXPECT_THAT(first_cycle({{1, 2}, {2}, {}}), IsEmpty());
  EXPECT_THAT(first_cycle({{1}, {1}}), ElementsAre(1));
  EXPECT_THAT(first_cycle({{}, {2, 4}, {3}, {4, 0}, {1}}), ElementsAre(1, 4));
}

}  // namespace
}  // namespace flitlab::explore
