#include <memory>

#include "cli/drive.h"
#include "cli/scenario_options.h"
#include "fabric/ladder_sources.h"

namespace flitlab::cli {
namespace {

struct RunOptions {
  ScenarioOptions scenario;
  bool ladder = false;
};

Expected<Exit> run(const RunOptions& options, const fabric::Description& description) {
  fabric::Simulation simulation{description};
  if (!options.ladder) return options.scenario.report(drive(simulation));

  fabric::LadderRecorder recorder{description};
  record_link_states(simulation.events(), recorder);
  record_arbmux(simulation.events(), recorder);
  record_faults_and_violations(simulation.events(), recorder);
  const fabric::Results results = drive(simulation);
  return options.scenario.report(results, {.ladders = recorder.ladders()});
}

}  // namespace

Command run_command() {
  const auto options = std::make_shared<RunOptions>();
  std::vector<Argument> arguments = options->scenario.arguments();
  arguments.push_back(
      {"--ladder", "", "Show each link's ALMPs and vLSM states side by side in time", &options->ladder});
  return {"run", "Train the links, enumerate, run the traffic and report", arguments, [options] {
            return options->scenario.load().and_then(
                [&](const fabric::Description& description) { return run(*options, description); });
          }};
}

}  // namespace flitlab::cli
