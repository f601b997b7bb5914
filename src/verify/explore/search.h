#pragma once

#include <cstddef>
#include <optional>
#include <set>
#include <vector>

#include "verify/explore/ladder.h"
#include "verify/explore/setup.h"

namespace flitlab::explore {

struct Counterexample {
  Check check{};
  Ladder ladder;
  std::optional<unsigned> repeats_from;  ///< The steps from this one on can repeat for ever.
};

struct Outcome {
  Setup setup;
  std::size_t states = 0;
  bool complete = true;                         ///< False if it stopped at `max_states`.
  std::set<unsigned> resolution_rows;           ///< Those of Table 5-4 that were used.
  std::vector<Counterexample> counterexamples;  ///< The shortest for each check that fails.
};

/// Visits every state within the bound, breadth first.
Outcome search(const Setup& setup);

}  // namespace flitlab::explore
