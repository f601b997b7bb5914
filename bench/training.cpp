#include <fmt/core.h>

#include <ctime>
#include <stdexcept>

#include "fabric/simulation.h"
#include "formats/scenario.h"
#include "measure.h"

namespace flitlab::bench {
namespace {

struct Case {
  const char* name;
  std::vector<std::string> settings;  ///< For examples/direct.toml.
  bool comes_up;
  double target_ms;
};

/// In this process, since starting another would cost as much as the training.
double cpu_milliseconds(const Case& link) {
  constexpr std::size_t kRepeats = 21;
  const fabric::Description description =
      formats::load_scenario(example_path("direct.toml"), link.settings).value();
  std::vector<double> times(kRepeats);
  for (double& time : times) {
    const std::clock_t start = std::clock();
    const fabric::Results results =
        fabric::Simulation{description, fabric::Simulation::Phase::kTraining}.run();
    time = 1e3 * static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC;
    if (results.links.at(0).outcome.has_value() != link.comes_up) {
      throw std::runtime_error{fmt::format("the link did not end as expected: {}", link.name)};
    }
  }
  return median(times);
}

}  // namespace

bool training() {
  const std::vector<Case> cases{
      {"x16 to 32 GT/s, in CXL mode", {}, true, 5},
      {"No TS1 comes: 24 ms timeouts", {"fault.mute.kind=silence"}, false, 100},
      {"No TS2 comes: 48 ms timeouts",
       {"fault.ts2.kind=corrupt_set", "fault.ts2.on=ts2", "fault.ts2.count=1e9"},
       false,
       100},
      {"CXL cannot reach 8 GT/s", {"link.slot.channel_max_rate=5"}, false, 100},
      {"A bit error rate of 0.02", {"link.slot.ber=0.02"}, false, 100},
  };
  fmt::print("CPU time to build and train one link, in ms\n");
  bool all_met = true;
  for (const Case& link : cases) {
    const double time = cpu_milliseconds(link);
    fmt::print("  {:<34}{:>10.2f}  Target, under {}: {}\n", link.name, time, link.target_ms,
               verdict(time < link.target_ms));
    all_met = all_met && time < link.target_ms;
  }
  return all_met;
}

}  // namespace flitlab::bench
