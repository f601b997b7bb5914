#pragma once

#include <memory>
#include <string>
#include <vector>

#include "cli/command.h"
#include "fabric/simulation.h"
#include "formats/traces.h"

namespace flitlab::cli {

/// What watches a run on request: the checkers of `--check` and the writers of `--out`. The simulation must
/// outlive it, and must not be stepped once it is gone.
class Recording {
 public:
  /// `--check`, `--out`, `--link`, `--from`, `--until` and `--only`.
  struct Options {
    bool check = false;
    std::string folder;
    std::vector<std::string> links;
    std::string from;
    std::string until;
    std::vector<std::string> only;

    [[nodiscard]] std::vector<Argument> arguments();
  };

  /// Before the simulation's first step. `scenario` is the path of its file.
  static Expected<std::unique_ptr<Recording>> start(const Options& options, fabric::Simulation& simulation,
                                                    const std::string& scenario);

  Recording() = default;
  Recording(const Recording&) = delete;
  Recording(Recording&&) = delete;
  Recording& operator=(const Recording&) = delete;
  Recording& operator=(Recording&&) = delete;
  virtual ~Recording() = default;

  /// After the last step. The results hold what the checkers found, and `traces` gains what they saw.
  virtual fabric::Results finish(formats::Traces& traces) = 0;
  /// After that, and best after the results are printed: whether all files are whole.
  [[nodiscard]] virtual Expected<> written() = 0;
};

}  // namespace flitlab::cli
