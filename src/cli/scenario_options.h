#pragma once

#include <string>
#include <vector>

#include "cli/command.h"
#include "fabric/description.h"
#include "fabric/results.h"
#include "formats/traces.h"

namespace flitlab::cli {

/// What the commands that take a scenario have in common.
struct ScenarioOptions {
  std::string path;
  std::vector<std::string> settings;
  std::string state;
  bool json = false;

  [[nodiscard]] std::vector<Argument> arguments();
  [[nodiscard]] Expected<fabric::Description> load() const;
  /// Prints the results in the form asked for.
  [[nodiscard]] Expected<Exit> report(const fabric::Results& results,
                                      const formats::Traces& traces = {}) const;
};

}  // namespace flitlab::cli
