#pragma once

#include <optional>
#include <span>
#include <vector>

#include "serve/listener.h"
#include "serve/log.h"
#include "serve/pacer.h"

// What every loop that keeps a fabric alive needs.

namespace flitlab::fabric {
class System;
}

namespace flitlab::serve {

/// It is readable once the process has been asked to stop, by SIGINT or SIGTERM. They stay blocked.
Expected<Descriptor> watch_signals();
Expected<std::vector<Listener>> open_listeners(std::span<const Address> addresses);
/// Has `log` tell of refused commands and of violations. The system must not be stepped once it is gone.
void log_events(fabric::System& system, Log& log);
/// As poll(2) takes it: -1 for never.
int milliseconds_until(std::optional<WallTime> due);

}  // namespace flitlab::serve
