#include <memory>

#include "cli/check_option.h"
#include "cli/scenario_options.h"
#include "fabric/ladder_sources.h"

namespace flitlab::cli {
namespace {

struct RunOptions {
  ScenarioOptions scenario;
  CheckOption check;
  bool ladder = false;
};

Expected<Exit> run(const RunOptions& options, const fabric::Description& description) {
  fabric::Simulation simulation{description};
  fabric::LadderRecorder recorder{description};
  if (options.ladder) {
    record_link_states(simulation.events(), recorder);
    record_arbmux(simulation.events(), recorder);
    record_faults_and_violations(simulation.events(), recorder);
  }
  formats::Traces traces;
  const fabric::Results results = options.check.drive(simulation, traces);
  if (options.ladder) traces.ladders = recorder.ladders();
  return options.scenario.report(results, traces);
}

}  // namespace

Command run_command() {
  const auto options = std::make_shared<RunOptions>();
  std::vector<Argument> arguments = options->scenario.arguments();
  arguments.push_back(
      {"--ladder", "", "Show each link's ALMPs and vLSM states side by side in time", &options->ladder});
  arguments.push_back(options->check.argument());
  return {"run", "Train the links, enumerate, run the traffic and report", arguments, [options] {
            return options->scenario.load().and_then(
                [&](const fabric::Description& description) { return run(*options, description); });
          }};
}

}  // namespace flitlab::cli
