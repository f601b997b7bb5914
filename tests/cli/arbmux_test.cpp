#include <gmock/gmock.h>

#include <algorithm>
#include <filesystem>

#include "cli/program.h"

namespace flitlab::testing {
namespace {

struct Example {
  std::string name;
  int status = 0;
  int recoveries = 0;
  std::string step;  ///< A part of one in its ladder.
};

TEST(ArbMuxExamples, EachShowsWhatItSays) {
  const std::vector<Example> examples{
      {"corrupt-almp", 0, 1, "the four copies of an ALMP differ"},
      {"l0p", 0, 0, "the link runs at x4"},
      {"late-l1-status", 0, 1, "io Status{L1.0} came unasked for"},
      {"lost-almp", 0, 1, "Table 5-4 row 2"},
      {"pmnak", 0, 0, "io Status{Active.PMNAK}"},
      {"start-up", 0, 1, "kept, as STATUS_EXCHANGE_PENDING is set"},
      {"stray-almp", 1, 0, "arbmux.unexpected-almp"},
  };
  EXPECT_EQ(std::ranges::distance(std::filesystem::directory_iterator{FLITLAB_SOURCE_DIR "/examples/arbmux"}),
            examples.size());
  for (const auto& [name, status, recoveries, step] : examples) {
    const Finished run = run_program({"run", "examples/arbmux/" + name + ".toml", "--ladder", "--json"});
    EXPECT_EQ(run.status, status) << name;
    EXPECT_EQ(run.json().at("links").at("slot").at("recoveries"), recoveries) << name;
    EXPECT_EQ(run.json().at("traffic").at("load").at("failed"), 0) << name;
    EXPECT_THAT(run.json().at("links").at("slot").at("ladder").dump(), ::testing::HasSubstr(step)) << name;
  }
}

TEST(PowerExample, PoliciesTradeEnergyForLatency) {
  const auto results = run_program({"run", "examples/power/policies.toml", "--json"}).json();
  const auto watts = [&](const char* name) {
    return results.at("links").at(name).at("power").at("mean_w").get<double>();
  };
  const auto latency = [&](const char* name) {
    return results.at("traffic").at(name).at("read_latency_ns").at("mean").get<double>();
  };
  EXPECT_EQ(results.at("ok"), true);
  EXPECT_LT(watts("eager"), watts("predict"));
  EXPECT_LT(watts("predict"), watts("always_on") / 4);
  EXPECT_LT(latency("hysteresis"), latency("eager") * 0.6);
  EXPECT_LT(latency("predict"), latency("always_on") * 1.1);
}

}  // namespace
}  // namespace flitlab::testing
