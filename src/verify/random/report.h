#pragma once

#include <string>

#include "verify/random/campaign.h"

namespace flitlab::stimulus {

/// With `all_bins`, each bin is listed, and not only the holes.
std::string to_text(const Outcome& outcome, bool all_bins);
std::string to_json(const Outcome& outcome, bool all_bins);

/// The scenario, under a comment that says what is wrong with its run.
std::string to_scenario(const Failure& failure);

}  // namespace flitlab::stimulus
