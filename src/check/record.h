#pragma once

#include <cstdint>
#include <variant>

#include "base/ids.h"
#include "base/time.h"
#include "wire/flit256.h"
#include "wire/flit68.h"
#include "wire/protocol_id.h"
#include "wire/signal.h"

namespace flitlab::check {

/// The 68 bytes of a flit. A PCIe link outside Flit Mode has no flits, and fills only the payload.
struct Framed68 {
  wire::ProtocolId id{};
  wire::Flit68 flit;
};

/// What a probe saw on one direction of a link, descrambled. It is all that the checker is told.
struct Record {
  enum class Probe : std::uint8_t {
    kTransmitter,
    /// Optional. For a signal, what the receiver sees from now on. For a flit, what became of the one that
    /// was sent last, if that was changed on its way.
    kReceiver,
  };

  Instant at;  ///< Of the first symbol.
  Direction way{};
  /// A signal lasts until the next, and its `framing` is not read. NULL and IDLE flits may be left out.
  std::variant<wire::Signal, Framed68, wire::Flit256> bytes;
  Probe probe = Probe::kTransmitter;
  std::uint64_t line = 0;  ///< Of the capture that it was read from.
};

}  // namespace flitlab::check
