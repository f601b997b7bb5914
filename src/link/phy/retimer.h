#pragma once

#include "base/ids.h"
#include "link/phy/config.h"
#include "wire/ordered_set.h"

namespace flitlab::phy {

/// What a retimer does to a training set that it forwards at `rate` (PCIe 6.2 §4.3.6.7, CXL 3.1 Table 6-11).
/// `position` counts from 0 at the Downstream Port.
void forward(const RetimerConfig& retimer, unsigned position, Direction way, Rate rate,
             wire::TrainingSet& set);

}  // namespace flitlab::phy
