#include <gmock/gmock.h>

#include <filesystem>

#include "cli/program.h"

namespace flitlab::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::StartsWith;

Finished run_briefly(const std::string& example, const std::vector<std::string>& more = {"--json"}) {
  std::vector<std::string> arguments{"run", "--set", "traffic.load.requests=30000", "examples/" + example};
  arguments.insert(arguments.end(), more.begin(), more.end());
  return run_program(arguments);
}

TEST(Examples, EachRunsToItsEndWithoutAFailure) {
  unsigned count = 0;
  for (const auto& file : std::filesystem::directory_iterator{FLITLAB_SOURCE_DIR "/examples"}) {
    if (file.path().extension() != ".toml") continue;
    const bool has_no_traffic = file.path().filename().string().starts_with("linux");
    const Finished run =
        has_no_traffic ? run_program({"run", file.path()}) : run_briefly(file.path().filename(), {});
    EXPECT_EQ(run.status, 0) << file << run.out;
    EXPECT_THAT(run.out, HasSubstr("\nOK after")) << file;
    EXPECT_EQ(run.err, "") << file;
    ++count;
  }
  EXPECT_GE(count, 3);
}

TEST(Examples, PoolingTrainsFiveLinksAndReachesFourDevices) {
  const auto results = run_briefly("pooling.toml").json();
  EXPECT_EQ(results.at("links").size(), 5);
  EXPECT_EQ(results.at("links").at("down3").at("width"), 8);
  EXPECT_EQ(results.at("traffic").at("load").at("reads"), 20'000);
  EXPECT_EQ(results.at("traffic").at("load").at("writes"), 10'000);
  EXPECT_EQ(results.at("devices").size(), 4);
  for (const auto& device : results.at("devices")) EXPECT_NEAR(device.at("reads").get<double>(), 5000, 300);
}

TEST(Examples, NoisyLinkReplaysAndLosesNoData) {
  const auto results = run_briefly("noisy-link.toml").json();
  EXPECT_GT(results.at("links").at("slot").at("replays"), 0);
  EXPECT_EQ(results.at("traffic").at("load").at("data_errors"), 0);
  EXPECT_EQ(results.at("ok"), true);
}

TEST(Run, SameSeedGivesTheSameBytesAndAnotherSeedDoesNot) {
  const std::string first = run_briefly("noisy-link.toml").out;
  EXPECT_EQ(run_briefly("noisy-link.toml").out, first);
  EXPECT_NE(run_briefly("noisy-link.toml", {"--json", "--set", "seed=2"}).out, first);
}

TEST(Run, FailureExitsWithOneAndStillPrintsTheResults) {
  const Finished run = run_briefly("direct.toml", {"--json", "--set", "link.slot.usp.cxl=false"});
  EXPECT_EQ(run.status, 1);
  EXPECT_EQ(run.json().at("ok"), false);
  EXPECT_EQ(run.json().at("links").at("slot").at("mode"), "pcie");
}

TEST(Run, TerminalShowsProgressAndCtrlCPrintsTheResultsSoFar) {
  Program program{{"run", "examples/direct.toml", "--json", "--set", "traffic.load.requests=1e9"},
                  Program::Stderr::kTerminal};
  ASSERT_TRUE(program.await_error("of 1,000,000,000 requests"));
  program.interrupt();
  const Finished run = program.finish();
  EXPECT_EQ(run.status, 130);
  EXPECT_EQ(run.json().at("finished"), false);
  EXPECT_GT(run.json().at("traffic").at("load").at("reads"), 0);
}

TEST(Train, ReportsTheLinksAndSendsNoRequest) {
  const Finished train =
      run_program({"train", "examples/pooling.toml", "--json", "--set", "link.up.usp.width=4"});
  EXPECT_EQ(train.status, 0);
  const auto results = train.json();
  EXPECT_EQ(results.at("links").at("up").at("width"), 4);
  EXPECT_EQ(results.at("traffic").size(), 0);
}

TEST(References, ComeAsJsonToo) {
  EXPECT_EQ(run_program({"keys", "--json"}).json().at("keys").at("link").at("keys").at("width").at("default"),
            "`16`");
  EXPECT_EQ(run_program({"rules", "--json"}).json().at("rules").at("cachemem.init-first").at("clause"),
            "CXL 2.0 §4.2.7");
}

TEST(Usage, BadInputExitsWithTwoAndLeavesStandardOutputEmpty) {
  const Finished run = run_briefly("pooling.toml", {"--json", "--set", "link.up.width=3"});
  EXPECT_EQ(run.status, 2);
  EXPECT_EQ(run.out, "");
  EXPECT_EQ(run.err, "--set link.up.width=3: link.up.width: expected 1, 2, 4, 8 or 16, not 3\n");
}

TEST(Usage, MistakeOnTheCommandLineExitsWithTwo) {
  using Arguments = std::vector<std::string>;
  for (const auto& arguments : {Arguments{}, {"fly"}, {"run"}, {"run", "a", "b"}, {"run", "a", "--jsn"}}) {
    const Finished run = run_program(arguments);
    EXPECT_EQ(run.status, 2);
    EXPECT_THAT(run.err, HasSubstr("--help"));
  }
}

TEST(Usage, ErrorSpellsOutAnEscapeInTheInput) {
  EXPECT_THAT(run_program({"run", "\x1b[2J"}).err, StartsWith("\\x1b[2J: cannot be read"));
}

TEST(Usage, VersionAndHelpGoToStandardOutput) {
  EXPECT_THAT(run_program({"--version"}).out, ::testing::MatchesRegex("flitlab [0-9]+\\.[0-9]+\\.[0-9]+\n"));
  const Finished help = run_program({"run", "--help"});
  EXPECT_EQ(help.status, 0);
  EXPECT_THAT(help.out, HasSubstr("--set PATH=VALUE"));
}

}  // namespace
}  // namespace flitlab::testing
