#include "sweep/plan.h"

#include <gmock/gmock.h>

namespace flitlab::sweep {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

constexpr const char* kDirect = FLITLAB_SOURCE_DIR "/examples/direct.toml";

std::vector<std::string> values(const std::string& text) { return parse_axis("key=" + text).value().values; }

TEST(SweepAxis, TakesListsAndRangesAsPeopleTypeThem) {
  EXPECT_THAT(values("4, 8 ,16"), ElementsAre("4", "8", "16"));
  EXPECT_THAT(values("1..3,9"), ElementsAre("1", "2", "3", "9"));
  EXPECT_THAT(values("5..16:5GB/s"), ElementsAre("5GB/s", "10GB/s", "15GB/s"));
  EXPECT_THAT(values("10ns .. 30 ns:20ns"), ElementsAre("10ns", "30ns"));
  EXPECT_THAT(values("1e-6,0.5"), ElementsAre("1e-6", "0.5"));
  EXPECT_THAT(values(R"(["a", "b"],[{ x = 1, y = 2 }],"c,d",../e)"),
              ElementsAre(R"(["a", "b"])", "[{ x = 1, y = 2 }]", R"("c,d")", "../e"));
}

TEST(SweepAxis, RefusesWhatItWouldHaveToGuess) {
  for (const char* text : {"key", "=1", "key=", "key=1,,2", "key=3..1", "key=1..4:0", "key=1ns..4us",
                           "key=0.5..2", "key=1..", "key=1...4", "key=1..99999999999"})
    EXPECT_FALSE(parse_axis(text)) << text;
}

TEST(SweepPlan, IsTheCrossProductWithTheLastAxisFastest) {
  const Plan plan =
      plan_runs(kDirect, {"traffic.load.requests=1"},
                {"link.slot.dsp.width,link.slot.usp.width=4,8", "link.slot.rate=8,16,32"}, "7..8", false)
          .value();
  EXPECT_EQ(plan.points(), 12);
  EXPECT_THAT(plan.settings_of(9), ElementsAre("traffic.load.requests=1", "link.slot.dsp.width=8",
                                               "link.slot.usp.width=8", "link.slot.rate=16", "seed=8"));
  EXPECT_EQ(plan_from_json(to_json(plan), "").value().difference_from(plan), "");
}

TEST(SweepPlan, IsRefusedIfNoPointCouldRun) {
  const auto refusal = [](const std::vector<std::string>& varied) {
    return plan_runs(kDirect, {}, varied, "", false).error().cause;
  };
  EXPECT_THAT(refusal({"link.slot.widht=4,8"}), HasSubstr("width"));
  EXPECT_THAT(refusal({"seed=1,2", "seed=3"}), HasSubstr("varied already"));
  EXPECT_THAT(refusal({"link.slot.width=4,8", "link.slot={}"}), HasSubstr("width is varied already"));
  EXPECT_THAT(refusal({"seed=1..2000", "traffic.load.requests=1..2000"}), HasSubstr("4,000,000 points"));
  EXPECT_FALSE(plan_random({}, "one"));
}

}  // namespace
}  // namespace flitlab::sweep
