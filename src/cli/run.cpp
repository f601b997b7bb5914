#include <memory>

#include "cli/drive.h"
#include "cli/scenario_options.h"

namespace flitlab::cli {
namespace {

Expected<Exit> run(const ScenarioOptions& options) {
  return options.load().and_then([&](fabric::Description description) {
    fabric::Simulation simulation{std::move(description)};
    return options.report(drive(simulation));
  });
}

}  // namespace

Command run_command() {
  const auto options = std::make_shared<ScenarioOptions>();
  return {"run", "Train the links, enumerate, run the traffic and report", options->arguments(),
          [options] { return run(*options); }};
}

}  // namespace flitlab::cli
