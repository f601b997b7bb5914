// The findings of docs/studies.md, on shorter runs.

#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "fabric/simulation.h"
#include "formats/scenario.h"

namespace flitlab::fabric {
namespace {

std::vector<Results::Traffic> study(const std::string& name, const std::vector<std::string>& settings) {
  const std::string path = FLITLAB_SOURCE_DIR "/examples/studies/" + name + ".toml";
  const Results results = Simulation{formats::load_scenario(path, settings).value()}.run();
  EXPECT_TRUE(results.ok) << name;
  return results.traffic;
}

TEST(Studies, LatencyOptimizedFlitsCostReadsFourPercent) {
  const auto reads = [](const std::string& flit) {
    return study("flit-format", {"link.slot.flit=" + flit, "traffic.load.requests=20000"})
        .at(0)
        .read_gb_per_s;
  };
  EXPECT_NEAR(reads("256b-lopt") / reads("256b"), 0.963, 0.005);
}

TEST(Studies, AllocationsShieldTheQuietHostAndLimitsMoreSo) {
  const auto quiet_ns = [](const std::string& setting) {
    return study("noisy-neighbour", {"manager.fm.steps.0." + setting, "traffic.quiet.requests=2000",
                                     "traffic.noisy.requests=40000"})
        .at(0)
        .read_latency.p50;
  };
  EXPECT_GT(quiet_ns("allocated=[0,0]"), 1200);
  EXPECT_NEAR(quiet_ns("allocated=[128,128]"), 700, 100);
  EXPECT_LT(quiet_ns("req_cmp_basis=400"), 600);
}

TEST(Studies, EachLevelOfSwitchesAddsTheSame) {
  std::vector<std::string> settings;
  for (const std::string source : {"direct", "one", "two"}) {
    settings.push_back("traffic." + source + ".outstanding=1");
    settings.push_back("traffic." + source + ".requests=1000");
  }
  const auto traffic = study("switch-levels", settings);
  for (const std::size_t level : {1U, 2U})
    EXPECT_NEAR(traffic.at(level).read_latency.p50 - traffic.at(level - 1).read_latency.p50, 284, 5);
}

}  // namespace
}  // namespace flitlab::fabric
