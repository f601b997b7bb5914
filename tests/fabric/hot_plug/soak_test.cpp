#include "fabric/hot_plug/rack.h"

namespace flitlab::fabric {
namespace {

/// Moves mem.0 back and forth under the traffic of both its hosts, while host c uses mem.1.
void move_back_and_forth(unsigned moves, Option option, const std::string& flit) {
  SCOPED_TRACE(flit);
  const Settings links{"link.mem.flit=" + flit, "link.mem.ber=1e-7"};
  Rack idle{links};
  idle.settle();

  Settings endless = links;
  for (const char source : {'a', 'b', 'c'})
    endless.push_back(fmt::format("traffic.{}.requests=1000000000", source));
  Rack rack{endless};
  for (unsigned move = 0; move < moves; ++move) {
    const std::size_t from = move % 2;
    const std::uint64_t bystander = rack.stats(kC).answered();
    ASSERT_EQ(rack.unbind(from, 1, option), "done") << move;
    rack.clear_and_bind(1 - from, 1, kLd0);
    ASSERT_TRUE(rack.serve(1 - from, 300 + move % 97)) << move;
    ASSERT_GT(rack.stats(kC).answered(), bystander);
  }
  ASSERT_EQ(rack.unbind(moves % 2, 1), "done");
  ASSERT_EQ(rack.unbind(kC, 1), "done");
  rack.settle();

  EXPECT_EQ(rack.credits(), idle.credits());
  EXPECT_TRUE(rack.binder().drained());
  EXPECT_THAT(rack.system().switches[0]->waiting_for(), ::testing::IsEmpty());
  const Results results = rack.simulation.results();
  EXPECT_THAT(results.problems, ::testing::IsEmpty());
  EXPECT_EQ(results.violations.size(), 0);
  EXPECT_FALSE(rack.system().links[3].dsp->went_down());
  for (const std::size_t host : {kA, kB, kC}) {
    EXPECT_EQ(rack.stats(host).data_errors, 0);
    EXPECT_EQ(rack.stats(host).failed > 0, option == Option::kSurprise && host != kC);
  }
  EXPECT_LT(results.traffic[kC].read_latency.max, 5000) << "a replay or two, and no wait for a move";
  EXPECT_EQ(rack.hot_plug(kA, "adds") + rack.hot_plug(kB, "adds"), moves);
}

TEST(MovingLd, LeaksNothingAndHarmsNoThirdHost) {
  move_back_and_forth(10, Option::kManaged, "68b");
  move_back_and_forth(6, Option::kManaged, "256b");
}

TEST(MovingLd, BySurpriseFailsOnlyItsOwnersRequests) { move_back_and_forth(10, Option::kSurprise, "68b"); }

/// Orders follow one another within microseconds, and so strike the hosts in the middle of their handlers.
void give_hasty_orders(std::uint64_t seed, unsigned orders) {
  SCOPED_TRACE(seed);
  Rack rack{{"traffic.a.requests=10000000", "traffic.b.requests=10000000", "traffic.a.offered=100MB/s",
             "traffic.b.offered=100MB/s", "switch.sw.spare_vppbs=2"}};
  Random random{seed};
  std::size_t owner = kA;
  std::size_t vppb = 1;
  for (unsigned order = 0; order < orders; ++order) {
    sim::Scheduler& scheduler = rack.system().scheduler;
    scheduler.run_until(scheduler.now() + std::chrono::nanoseconds{random.below(40'000)});
    if (random.below(16) == 0) rack.binder().reset_port(kLd0.port);
    ASSERT_EQ(rack.unbind(owner, vppb, random.below(2) == 0 ? Option::kManaged : Option::kSurprise), "done")
        << order;
    owner = random.below(2);
    vppb = 1 + random.below(2);
    rack.clear_and_bind(owner, vppb, kLd0);
  }
  const std::uint64_t reads = rack.stats(owner).reads.count();
  const Instant end = rack.system().scheduler.now() + std::chrono::milliseconds{20};
  rack.run_until(
      [&] { return rack.stats(owner).reads.count() > reads + 500 || rack.system().scheduler.now() > end; });
  EXPECT_GT(rack.stats(owner).reads.count(), reads + 500);
  for (const std::size_t host : {kA, kB, kC}) EXPECT_EQ(rack.stats(host).data_errors, 0);
  EXPECT_EQ(rack.stats(kC).failed, 0);
  const Results results = rack.simulation.results();
  EXPECT_EQ(results.violations.size(), 0);
  // A register write that finds the slot empty is an Unsupported Request.
  EXPECT_THAT(results.problems, ::testing::Each(::testing::HasSubstr("AER")));
}

TEST(MovingLd, HastyOrdersLeaveItUsable) { give_hasty_orders(1, 40); }

TEST(MovingLd, DISABLED_HastyOrdersLongSoak) {
  for (std::uint64_t seed = 2; seed < 42; ++seed) give_hasty_orders(seed, 60);
}

TEST(MovingLd, DISABLED_AThousandTimesLongSoak) {
  move_back_and_forth(1000, Option::kManaged, "68b");
  move_back_and_forth(1000, Option::kSurprise, "256b");
}

}  // namespace
}  // namespace flitlab::fabric
