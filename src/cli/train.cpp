#include <memory>

#include "cli/check_option.h"
#include "cli/scenario_options.h"
#include "cli/symbol_options.h"
#include "fabric/ladder_sources.h"
#include "fabric/symbol_window.h"

namespace flitlab::cli {
namespace {

struct TrainOptions {
  ScenarioOptions scenario;
  SymbolOptions symbols;
  CheckOption check;
  bool ladder = false;
};

Expected<Exit> train(const TrainOptions& options, const fabric::Description& description) {
  const auto window = options.symbols.window(description);
  if (!window) return tl::unexpected{window.error()};
  const std::optional<SymbolOptions::Window>& wanted = *window;

  fabric::Simulation simulation{description, fabric::Simulation::Phase::kTraining};
  fabric::LadderRecorder recorder{description};
  if (options.ladder) {
    record_training(simulation.events(), recorder);
    record_arbmux(simulation.events(), recorder);
    record_faults_and_violations(simulation.events(), recorder);
  }
  std::optional<fabric::SymbolWindow> tap;
  if (wanted) tap.emplace(simulation.events().phy, wanted->port, wanted->from);

  formats::Traces traces;
  const fabric::Results results = options.check.drive(simulation, traces);
  if (options.ladder) traces.ladders = recorder.ladders();
  if (wanted && tap) {
    auto blocks = tap->blocks(wanted->blocks);
    if (!blocks) return fail("--from " + options.symbols.from, "{}", blocks.error().cause);
    traces.symbols = {options.symbols.port, std::move(*blocks)};
  }
  return options.scenario.report(results, traces);
}

}  // namespace

Command train_command() {
  const auto options = std::make_shared<TrainOptions>();
  std::vector<Argument> arguments = options->scenario.arguments();
  arguments.push_back({"--ladder", "", "Show both ends of each link side by side in time", &options->ladder});
  arguments.push_back(options->check.argument());
  std::ranges::move(options->symbols.arguments(), std::back_inserter(arguments));
  return {"train", "Train the links only, and tell how each ended and why", arguments, [options] {
            return options->scenario.load().and_then(
                [&](const fabric::Description& description) { return train(*options, description); });
          }};
}

}  // namespace flitlab::cli
