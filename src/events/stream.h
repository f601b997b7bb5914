#pragma once

#include <string>

#include "base/ids.h"
#include "base/rule.h"
#include "base/time.h"
#include "events/arbmux.h"
#include "events/phy.h"
#include "events/topic.h"

namespace flitlab::events {

/// A port saw its partner break a rule. The run goes on.
struct Violation {
  Instant at;
  PortId port;
  const Rule* rule;
  std::string detail;
};

/// Everything that a run tells of itself.
struct Stream {
  Topic<Violation> violations;
  PhyTopics phy;
  ArbMuxTopics arbmux;
};

}  // namespace flitlab::events
