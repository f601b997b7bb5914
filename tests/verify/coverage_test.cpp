#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "fabric/simulation.h"
#include "formats/scenario.h"
#include "verify/coverage/ledger.h"
#include "verify/coverage/monitor.h"

namespace flitlab::coverage {
namespace {

using testing::Contains;
using testing::HasSubstr;
using testing::IsSupersetOf;
using testing::Not;

Hits hits_of(const std::string& example) {
  fabric::Simulation simulation{formats::load_scenario(FLITLAB_SOURCE_DIR "/examples/" + example).value()};
  Monitor monitor{simulation.system()};
  simulation.run();
  return monitor.finish();
}

constexpr const char* kRecovery = "ltssm/68b/L0 -> Recovery.RcvrLock";
constexpr const char* kRow2 = "table-5-4/68b/row 2: sent Reset, received Active, resolved to Active";

TEST(Coverage, BinsAreDistinctAndHoldEveryRowOfTheTables) {
  Hits names;
  for (const Bin& bin : all_bins()) EXPECT_TRUE(names.insert(bin.name).second) << bin.name;
  const auto count = [&](std::string_view prefix) {
    return std::ranges::count_if(names, [&](const std::string& name) { return name.starts_with(prefix); });
  };
  EXPECT_EQ(count("table-5-2/"), 2 * 7 * 7);
  EXPECT_EQ(count("table-5-3/256b/row"), 16);
  EXPECT_EQ(count("table-5-4/68b/row"), 17);
  EXPECT_EQ(count("start-up/"), 4);
}

TEST(Coverage, ARunHitsWhatItDoesAndNoMore) {
  const Hits lost = hits_of("arbmux/lost-almp.toml");
  EXPECT_THAT(lost, IsSupersetOf({kRecovery, kRow2, "negotiation/68b/cxl-vh with 68b flits",
                                  "start-up/68b/early Recoveries are shown to neither end"}));
  EXPECT_THAT(lost, Not(Contains(HasSubstr("/256b/"))));
  EXPECT_THAT(lost, Not(Contains(HasSubstr("almp-error/"))));
  EXPECT_THAT(hits_of("arbmux/corrupt-almp.toml"), Contains(HasSubstr("almp-error/68b/")));
  EXPECT_THAT(hits_of("arbmux/pmnak.toml"), Contains("power/256b/the DSP refuses with PMNAK"));
}

TEST(Coverage, HitOfAnUnreachableOrUnlistedBinIsReported) {
  EXPECT_EQ(impossible_hit(all_bins(), {kRecovery}), "");
  EXPECT_THAT(impossible_hit(all_bins(), {"negotiation/68b/CXL at 64 GT/s"}), HasSubstr("needs Flit Mode"));
  EXPECT_THAT(impossible_hit(all_bins(), {"ltssm/68b/L0 -> Hot Reset"}),
              HasSubstr("none of the model's tables"));
}

TEST(Coverage, LedgersMergeThroughTheirFiles) {
  Ledger first;
  Ledger second;
  first.add_run({kRecovery});
  second.add_run({kRecovery, kRow2});
  ASSERT_TRUE(first.merge(second.to_file(), "second"));
  EXPECT_EQ(first.runs(), 2U);
  EXPECT_EQ(first.score().hit, 2U);
  EXPECT_EQ(first.runs_of({kRecovery}), 2U);
}

TEST(Coverage, FileThatIsWrongChangesNothing) {
  Ledger ledger;
  const auto file = [](std::string_view rest) {
    return R"({"kind": "flitlab-coverage", )" + std::string{rest} + "}";
  };
  for (const std::string& text :
       {std::string{"[1"}, std::string(10'000, '['), file(R"("format": 2, "runs": 1, "bins": {})"),
        file(R"("format": 1, "runs": -1, "bins": {})"), file(R"("format": 1, "runs": 1, "bins": {"new": 1})"),
        file(R"("format": 1, "runs": 1, "bins": {"ltssm/68b/L0 -> Recovery.RcvrLock": 2})")})
    EXPECT_EQ(ledger.merge(text, "file").error().where, "file");
  EXPECT_EQ(ledger.runs(), 0U);
}

}  // namespace
}  // namespace flitlab::coverage
