#include <gmock/gmock.h>

#include "cli/program.h"
#include "support/scratch.h"

namespace flitlab::testing {
namespace {

using ::testing::HasSubstr;

TEST(CheckOption, CountsWhatItJudgedAndChangesNothingElse) {
  std::vector<std::string> arguments{"run", "examples/arbmux/start-up.toml", "--json"};
  const nlohmann::json plain = run_program(arguments).json();
  arguments.emplace_back("--check");
  const Finished run = run_program(arguments);
  nlohmann::json checked = run.json();
  const nlohmann::json& tally = checked.at("links").at("slot").at("check");
  EXPECT_EQ(run.status, 0);
  EXPECT_EQ(tally.at("violations"), 0);
  EXPECT_GE(tally.at("almps"), 8);  // Request and Status, for two vLSMs, both ways.
  checked.at("links").at("slot").erase("check");
  EXPECT_EQ(checked, plain);
}

TEST(VerifyCommand, RandomSavesCoverageThatMergesToTheSameAsOneRun) {
  const Scratch scratch;
  const auto random = [&](std::vector<std::string> more) {
    more.insert(more.begin(), {"verify", "random", "--topology", "direct", "--json", "--bins"});
    const Finished run = run_program(more);
    EXPECT_EQ(run.status, 0) << run.err;
    return run.json();
  };
  const nlohmann::json whole = random({"--runs", "4"});
  const std::string file = scratch.path("first.json");
  random({"--runs", "2", "--save", file});
  const nlohmann::json merged = random({"--seed", "3", "--runs", "2", "--merge", file});
  EXPECT_EQ(merged.at("runs"), 2);
  EXPECT_TRUE(merged.at("failures").empty());
  EXPECT_GT(merged.at("coverage").at("hit"), 50);
  EXPECT_EQ(merged.at("coverage"), whole.at("coverage"));
}

TEST(VerifyCommand, RandomLeavesAFileThatIsNoCoverageAsItWas) {
  const Scratch scratch;
  const std::string file = scratch.write("notes.json", R"({"mine": 1})");
  const Finished run = run_program({"verify", "random", "--merge", file, "--save", file});
  EXPECT_EQ(run.status, 2);
  EXPECT_THAT(run.err, HasSubstr("notes.json"));
  EXPECT_EQ(scratch.read("notes.json"), R"({"mine": 1})");
}

TEST(VerifyCommand, ExploreExitsOneWithALadderOnlyForACounterexample) {
  std::vector<std::string> arguments{"verify",  "explore",  "--flit", "68b",        "--vlsms",
                                     "1",       "--faults", "1",      "--requests", "1",
                                     "--allow", "drop",     "--json"};
  const Finished clean = run_program(arguments);
  EXPECT_EQ(clean.status, 0);
  EXPECT_GT(clean.json().at("states"), 100);
  EXPECT_TRUE(clean.json().at("counterexamples").empty());

  arguments.insert(arguments.end(), {"--without", "watchdog"});
  const Finished stuck = run_program(arguments);
  EXPECT_EQ(stuck.status, 1);
  EXPECT_EQ(stuck.json().at("counterexamples").at(0).at("check"), "deadlock");
}

TEST(VerifyCommand, ComplianceReportsByNumberAndAsJUnit) {
  const Scratch scratch;
  const Finished run =
      run_program({"verify", "compliance", "14.4.2", "14.6.2", "--json", "--junit", scratch.path("out.xml")});
  EXPECT_EQ(run.status, 0);
  EXPECT_EQ(run.json().at("passed"), 1);
  EXPECT_EQ(run.json().at("failed"), 0);
  EXPECT_EQ(run.json().at("skipped"), 1);
  EXPECT_THAT(scratch.read("out.xml"), HasSubstr("<skipped"));
  EXPECT_EQ(run_program({"verify", "compliance", "14.99"}).status, 2);
}

}  // namespace
}  // namespace flitlab::testing
