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
  EXPECT_LT(results.traffic[kC].read_latency.max, 2000);
  EXPECT_EQ(rack.hot_plug(kA, "adds") + rack.hot_plug(kB, "adds"), moves);
}

TEST(MovingLd, LeaksNothingAndHarmsNoThirdHost) {
  move_back_and_forth(10, Option::kManaged, "68b");
  move_back_and_forth(6, Option::kManaged, "256b");
}

TEST(MovingLd, BySurpriseFailsOnlyItsOwnersRequests) { move_back_and_forth(10, Option::kSurprise, "68b"); }

TEST(MovingLd, DISABLED_AThousandTimesLongSoak) {
  move_back_and_forth(1000, Option::kManaged, "68b");
  move_back_and_forth(1000, Option::kSurprise, "256b");
}

}  // namespace
}  // namespace flitlab::fabric
