#include <memory>

#include "cli/capture/recording.h"
#include "cli/drive.h"
#include "cli/scenario_options.h"
#include "fabric/ladder_sources.h"

namespace flitlab::cli {
namespace {

struct RunOptions {
  ScenarioOptions scenario;
  Recording::Options recording;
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
  const auto recording = Recording::start(options.recording, simulation, options.scenario.path);
  if (!recording) return tl::unexpected{recording.error()};
  drive(simulation);
  formats::Traces traces;
  if (options.ladder) traces.ladders = recorder.ladders();
  const fabric::Results results = (*recording)->finish(traces);
  Expected<Exit> exit = options.scenario.report(results, traces);
  return (*recording)->written().and_then([&] { return exit; });
}

}  // namespace

Command run_command() {
  const auto options = std::make_shared<RunOptions>();
  std::vector<Argument> arguments = options->scenario.arguments();
  arguments.push_back(
      {"--ladder", "", "Show each link's ALMPs and vLSM states side by side in time", &options->ladder});
  std::ranges::move(options->recording.arguments(), std::back_inserter(arguments));
  return {"run", "Train the links, enumerate, run the traffic and report", arguments, [options] {
            return options->scenario.load().and_then(
                [&](const fabric::Description& description) { return run(*options, description); });
          }};
}

}  // namespace flitlab::cli
