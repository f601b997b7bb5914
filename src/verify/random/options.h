#pragma once

#include <string>
#include <vector>

#include "base/error.h"
#include "verify/random/campaign.h"

namespace flitlab::stimulus {

/// As on the command line. Empty text, or an empty list, leaves the default.
struct Options {
  std::string seed;
  std::string runs;
  std::string jobs;
  std::vector<std::string> topologies;
  std::vector<std::string> flits;
  std::vector<std::string> protocols;
  std::vector<std::string> faults;
  std::vector<std::string> without;
  bool fail_fast = false;
  bool no_shrink = false;
};

/// An Error names the first option that is wrong.
Expected<Campaign> campaign_of(const Options& options);

}  // namespace flitlab::stimulus
