#pragma once

#include <optional>
#include <vector>

#include "fabric/description.h"
#include "fabric/results.h"
#include "verify/random/trial.h"

namespace flitlab::stimulus {

/// The first thing in the results that the scenario does not account for. `lost` tells of each link whether
/// it was down at some time after training, and `started` of each source whether firmware found its target.
std::optional<Finding> judge(const fabric::Description& description, const fabric::Results& results,
                             const std::vector<bool>& lost, const std::vector<bool>& started);

}  // namespace flitlab::stimulus
