#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "base/ids.h"
#include "base/rule.h"
#include "base/time.h"
#include "events/arbmux.h"
#include "events/phy.h"
#include "events/port.h"
#include "events/topic.h"
#include "wire/cci/message.h"

namespace flitlab::events {

/// A port saw its partner break a rule. The run goes on.
struct Violation {
  Instant at;
  PortId port;
  const Rule* rule;
  std::string detail;
};

/// A component has refused a command, or a background command has failed.
struct Refusal {
  Instant at;
  std::string component;
  std::uint16_t opcode;
  wire::cci::Code code;
  std::string reason;
};

/// An MCTP packet that came from an outside manager, or went to one.
struct OutOfBand {
  Instant at;
  bool inbound = false;
  std::span<const std::uint8_t> packet;
};

/// Everything that a run tells of itself.
struct Stream {
  Topic<Violation> violations;
  Topic<Refusal> refusals;
  Topic<OutOfBand> out_of_band;
  PhyTopics phy;
  ArbMuxTopics arbmux;
  PortTopics ports;
};

}  // namespace flitlab::events
