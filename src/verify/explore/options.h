#pragma once

#include <string>
#include <vector>

#include "base/error.h"
#include "verify/explore/search.h"

namespace flitlab::explore {

/// The options of `verify explore`, as typed. One that is empty leaves each search its default.
struct Options {
  std::string flit;
  std::string vlsms;
  std::string requests;
  std::string faults;
  std::string in_flight;
  std::string max_states;
  std::vector<std::string> allow;
  std::vector<std::string> without;
};

/// The searches that they ask for.
Expected<std::vector<Setup>> setups(const Options& options);

/// Runs those, until one has too many states. That is an error unless a counterexample was found.
Expected<std::vector<Outcome>> run(const Options& options);

}  // namespace flitlab::explore
