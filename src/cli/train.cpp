#include <memory>

#include "cli/drive.h"
#include "cli/scenario_options.h"

namespace flitlab::cli {
namespace {

Expected<Exit> train(const ScenarioOptions& options) {
  return options.load().and_then([&](fabric::Description description) {
    fabric::Simulation simulation{std::move(description), fabric::Simulation::Phase::kTraining};
    return options.report(drive(simulation));
  });
}

}  // namespace

Command train_command() {
  const auto options = std::make_shared<ScenarioOptions>();
  return {"train", "Train the links only, and tell how each ended and why", options->arguments(),
          [options] { return train(*options); }};
}

}  // namespace flitlab::cli
