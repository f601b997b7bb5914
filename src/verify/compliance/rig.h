#pragma once

#include <functional>
#include <memory>

#include "base/ids.h"
#include "base/time.h"

namespace flitlab::fabric {
class System;
}

namespace flitlab::compliance {

class Trial;

/// Puts a design that is not ours into each system that a test builds.
class Rig {
 public:
  /// The design's stay in one system, whose time passes only through these calls.
  class Mount {
   public:
    Mount() = default;
    Mount(const Mount&) = delete;
    Mount(Mount&&) = delete;
    Mount& operator=(const Mount&) = delete;
    Mount& operator=(Mount&&) = delete;
    virtual ~Mount() = default;

    virtual void run_until(Instant end) = 0;
    /// `goes_on` is asked ahead of each event. A timer is armed for as long as the design may yet react.
    virtual void run_while(const std::function<bool()>& goes_on) = 0;
  };

  Rig() = default;
  Rig(const Rig&) = delete;
  Rig(Rig&&) = delete;
  Rig& operator=(const Rig&) = delete;
  Rig& operator=(Rig&&) = delete;
  virtual ~Rig() = default;

  /// Before the system's first step, and for one system at a time.
  virtual std::unique_ptr<Mount> mount(fabric::System& system, Trial& trial) = 0;
  /// In which the design's port sends.
  [[nodiscard]] virtual Direction way() const = 0;
};

}  // namespace flitlab::compliance
