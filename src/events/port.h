#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>

#include "base/ids.h"
#include "base/time.h"
#include "events/topic.h"
#include "wire/message.h"

namespace flitlab::events {

/// What a port has to send and what it may send, whenever either may have changed.
struct PortLevels {
  /// What keeps a link layer from sending even if it has credits.
  enum class Hold : std::uint8_t { kNone, kInactive, kRetryBuffer };

  struct Messages {
    std::size_t queued = 0;
    unsigned credits = 0;
  };
  struct Tlps {
    std::size_t queued = 0;
    std::optional<unsigned> header_credits;  ///< None: infinite.
    std::optional<unsigned> data_credits;
  };

  Instant at;
  PortId port{};
  unsigned lanes = 0;  ///< Fewer in L0p, and none while the link is down.
  std::array<Messages, wire::kCreditClasses> messages;
  Hold messages_hold = Hold::kNone;
  std::array<Tlps, 3> tlps;  ///< By wire::FcType.
  Hold tlps_hold = Hold::kNone;
  bool tlps_starved = false;  ///< One of them lacks credit.
};

/// A CXL.cache or CXL.mem message passes between a port and its owner.
struct MessagePassed {
  Instant at;
  PortId port{};
  const wire::Message& message;
};

/// A host is about to queue a source's CXL.mem request.
struct RequestSent {
  PortId port{};
  std::uint16_t tag = 0;
  std::size_t source = 0;  ///< Among the scenario's traffic.
  Instant made;            ///< Earlier than now if it had to wait for its line.
};

struct PortTopics {
  Topic<PortLevels> levels;
  Topic<MessagePassed> queued;
  Topic<MessagePassed> received;
  Topic<RequestSent> requests;
};

}  // namespace flitlab::events
