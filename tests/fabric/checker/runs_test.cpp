// The checker on whole runs: no false alarm, and what the user asked for is told apart.

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <regex>
#include <sstream>

#include "fabric/checker/recording.h"
#include "fabric/simulation.h"
#include "formats/results.h"
#include "formats/scenario.h"

namespace flitlab::testing {
namespace {

using ::testing::Contains;
using ::testing::HasSubstr;
using ExcuseKind = check::Excuse::Kind;

constexpr const char* kDirect = R"(
host.cpu = { ecrc = true }
device.mem = {}
link.slot = { between = ["cpu", "mem"] }
region.far = { host = "cpu", targets = ["mem"] }
traffic.load = { region = "far", requests = 600, reads = 1, writes = 1, offered = "5GB/s" }
traffic.dma = { protocol = "io", from = "mem", requests = 100, reads = 1, writes = 1, offered = "1GB/s", payload = 64 }
)";

std::string example(const std::filesystem::path& name) {
  const std::filesystem::path file = std::filesystem::path{FLITLAB_SOURCE_DIR} / "examples" / name;
  std::ostringstream text;
  text << std::ifstream{file}.rdbuf();
  const std::string brief =
      std::regex_replace(text.str(), std::regex{R"(\nrequests = [0-9_]{4,})"}, "\nrequests = 300");
  return std::regex_replace(brief, std::regex{"\ntrace = \""}, "$&" + file.parent_path().string() + "/");
}

std::vector<std::string> example_names() {
  std::vector<std::string> names;
  const std::filesystem::path folder{FLITLAB_SOURCE_DIR "/examples"};
  for (const auto& entry : std::filesystem::recursive_directory_iterator{folder}) {
    if (entry.path().extension() == ".toml")
      names.push_back(entry.path().lexically_relative(folder).string());
  }
  std::ranges::sort(names);
  return names;
}

class Example : public ::testing::TestWithParam<std::string> {};

TEST_P(Example, RaisesNoAlarm) {
  const CheckedRun run = run_checked(example(GetParam()));
  EXPECT_EQ(run.findings(), std::vector<std::string>{});
  EXPECT_TRUE(
      std::ranges::any_of(run.tallies, [](const check::Tally& tally) { return tally.ordered_sets >= 1024; }));
  for (const check::Tally& tally : run.tallies) EXPECT_EQ(tally.skipped, 0);
}

INSTANTIATE_TEST_SUITE_P(Checked, Example, ::testing::ValuesIn(example_names()), [](const auto& which) {
  return std::regex_replace(which.param, std::regex{"[^a-z0-9]"}, "_");
});

class NoisyLink : public ::testing::TestWithParam<std::string> {};

TEST_P(NoisyLink, IsFollowedThroughEveryReplay) {
  const CheckedRun run = run_checked(kDirect, {"link.slot.flit=" + GetParam(), "link.slot.ber=1e-4",
                                               "link.slot.l1_policy=idle", "link.slot.l1_idle=50ns"});
  EXPECT_EQ(run.findings(), std::vector<std::string>{});
  const check::Tally& tally = run.tallies.front();
  EXPECT_GT(tally.damaged, 10);
  EXPECT_GT(tally.replays, 0);
  EXPECT_EQ(tally.messages, 1200);
  EXPECT_GT(tally.pairs, 650);
}

INSTANTIATE_TEST_SUITE_P(Checked, NoisyLink, ::testing::Values("68b", "256b", "256b-lopt"));

TEST(CheckedRun, GoesAsItWouldUnchecked) {
  const CheckedRun run = run_checked(kDirect, {"link.slot.flit=256b", "link.slot.ber=1e-4"});
  fabric::Simulation unchecked{
      formats::parse_scenario(kDirect, "s.toml",
                              std::vector<std::string>{"link.slot.flit=256b", "link.slot.ber=1e-4"})
          .value()};
  EXPECT_EQ(formats::to_json(run.results), formats::to_json(unchecked.run()));
}

TEST(CheckedRun, TellsInjectedFaultsFromViolations) {
  for (const auto& [kind, rule] : {std::pair{"bad_lcrc", "io.lcrc"}, std::pair{"bad_ecrc", "io.ecrc"},
                                   std::pair{"unexpected_completion", "io.unexpected-completion"}}) {
    const CheckedRun run = run_checked(
        kDirect + fmt::format(R"(fault.f = {{ kind = "{}", from = "traffic", at = "1us" }})", kind));
    EXPECT_EQ(run.findings(), std::vector<std::string>{});
    EXPECT_THAT(run.excused(ExcuseKind::kInjected), ::testing::ElementsAre(fmt::format("{} {}", kind, rule)));
  }
  const auto injected = [](const char* name) {
    return run_checked(example(name)).excused(ExcuseKind::kInjected);
  };
  EXPECT_THAT(injected("arbmux/stray-almp.toml"), Contains("insert_almp arbmux.unexpected-almp"));
  EXPECT_THAT(injected("training/wrong-echo.toml"), Contains("wrong_echo phy.echo-mismatch"));
  EXPECT_THAT(injected("training/retimer-sets-bypass.toml"),
              Contains("retimer_sets_bit phy.retimer-sets-bit"));
}

TEST(CheckedRun, TellsVendorOptionsFromViolations) {
  const CheckedRun run = run_checked(R"(
host.cpu = { tagged_writeback = true }
switch.sw = { rewrite_completer_id = true, tagged_writeback = true, tc_map = [{ port = 1, from = 0, to = 3 }] }
device.acc = { type = 1, tagged_writeback = true }
link.up = { between = ["cpu", "sw:0"] }
link.down = { between = ["sw:1", "acc"] }
traffic.dma = { protocol = "io", from = "cpu", to = "acc", requests = 10 }
traffic.push = { protocol = "cache", from = "cpu", to = "acc", write_as = "push", reads = 0, writes = 1, requests = 10 })");
  EXPECT_EQ(run.findings(), std::vector<std::string>{});
  EXPECT_THAT(run.excused(ExcuseKind::kDeclared),
              ::testing::IsSupersetOf({"rewrite_completer_id io.completer-id", "tc_map io.completion-class",
                                       "tagged_writeback io.unexpected-completion"}));
}

TEST(CheckedRun, FailsWhenAHomeSkipsAnInvalidation) {
  const CheckedRun run = run_checked(R"(
host.cpu = { planted_bug = "skip-invalidation" }
switch.sw = {}
device.a = { type = 1 }
device.b = { type = 1 }
link.up = { between = ["cpu", "sw"], flit = "256b" }
link.a = { between = ["sw", "a"] }
link.b = { between = ["sw", "b"] }
traffic.x = { protocol = "cache", from = "a", reads = 1, writes = 1, requests = 100, footprint = "1KiB" }
traffic.y = { protocol = "cache", from = "b", reads = 1, writes = 1, requests = 100, footprint = "1KiB" })");
  EXPECT_FALSE(run.results.ok);
  EXPECT_THAT(run.findings(), Contains(::testing::StartsWith("cache.single-writer")));
}

TEST(CheckedRun, SaysHowMuchItHasChecked) {
  const check::Tally tally = run_checked(kDirect).tallies.front();
  const std::string text = to_text(
      std::vector{formats::Traces::Check::of("slot", tally), formats::Traces::Check::of("empty", {})});
  EXPECT_THAT(text, HasSubstr(" 1,200 "));
  EXPECT_THAT(text, HasSubstr("empty: Nothing crossed this link"));
  EXPECT_THAT(text, ::testing::Not(HasSubstr("slot: Nothing")));
}

}  // namespace
}  // namespace flitlab::testing
