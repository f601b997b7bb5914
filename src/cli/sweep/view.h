#pragma once

#include <string>
#include <vector>

#include "cli/command.h"
#include "sweep/store.h"

namespace flitlab::cli {

/// How a sweep's results are shown.
struct SweepView {
  [[nodiscard]] std::vector<Argument> arguments();
  [[nodiscard]] Expected<> check_usage() const;
  [[nodiscard]] Expected<Exit> show(const sweep::Store& store) const;

  std::vector<std::string> columns;
  std::string csv;
  std::string plot;
  std::string x;
  std::string y;
  bool json = false;
};

}  // namespace flitlab::cli
