#pragma once

#include "fabric/system.h"

namespace flitlab::fabric {

/// A remap moves no data, so each host's data check must hear of those that a manager makes.
void connect_switches(System& system);

}  // namespace flitlab::fabric
