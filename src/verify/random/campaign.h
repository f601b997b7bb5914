#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "base/error.h"
#include "verify/coverage/ledger.h"
#include "verify/random/constraints.h"
#include "verify/random/trial.h"

namespace flitlab::stimulus {

/// A range of seeds. Each is one run: a scenario, simulated again with each fault that is added to it.
struct Campaign {
  static constexpr std::uint64_t kDefaultRuns = 1000;
  static constexpr std::size_t kMostFailures = 100;

  std::uint64_t first_seed = 1;
  std::uint64_t runs = kDefaultRuns;
  unsigned jobs = 1;
  std::size_t most_failures = kMostFailures;  ///< It stops at so many.
  bool shrink = true;
  Constraints constraints;
  /// Simulates one scenario. Tests plant their bugs here.
  std::function<Trial(const std::string&, const coverage::Bins&)> trial = run_trial;
  std::function<void(std::uint64_t)> on_run = [](std::uint64_t) {};  ///< Is told how many have ended.
};

struct Failure {
  std::uint64_t seed = 0;
  Finding finding;
  std::string scenario;  ///< Shrunk. Empty if an earlier seed has failed the same check.
  std::string file;      ///< To which that has been written.
};

struct Outcome {
  std::uint64_t runs = 0;
  std::uint64_t simulations = 0;
  std::vector<Failure> failures;  ///< By seed.
  coverage::Ledger ledger;
};

/// The outcome does not depend on `jobs`. Its ledger begins as `earlier`.
Expected<Outcome> run(const Campaign& campaign, const coverage::Ledger& earlier = {});

}  // namespace flitlab::stimulus
