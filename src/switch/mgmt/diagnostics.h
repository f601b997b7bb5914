#pragma once

#include "switch/mgmt/plant.h"

namespace flitlab::sw {

/// Our commands that look into the switch: Access Registers and Get Health Report. `plant` must outlive its
/// CCI.
void serve_diagnostics(const Plant& plant);

}  // namespace flitlab::sw
