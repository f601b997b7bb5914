#pragma once

#include <memory>
#include <vector>

#include "fabric/description.h"
#include "verify/coverage/bins.h"

namespace flitlab::fabric {
class System;
}

namespace flitlab::coverage {

class Watcher;

/// Notes the bins that one run hits.
class Monitor {
 public:
  /// Before the system's first step. It must not be stepped once the monitor is gone.
  explicit Monitor(fabric::System& system);
  Monitor(const Monitor&) = delete;
  Monitor(Monitor&&) = delete;
  Monitor& operator=(const Monitor&) = delete;
  Monitor& operator=(Monitor&&) = delete;
  ~Monitor();

  /// At the end of the run.
  const Hits& finish();

 private:
  Hits hits_;
  std::vector<std::unique_ptr<Watcher>> watchers_;
};

/// Both ends and every retimer have Flit Mode.
bool offers_flit_mode(const fabric::Description::Link& link);

}  // namespace flitlab::coverage
