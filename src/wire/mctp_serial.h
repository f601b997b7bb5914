#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "wire/mctp.h"

// MCTP on a stream of bytes (DSP0253).

namespace flitlab::wire::mctp {

std::uint16_t fcs(std::span<const std::uint8_t> bytes);
Bytes frame(const Packet& packet);

/// Finds the packets in a stream, whatever else is in it.
class Deframer {
 public:
  struct Errors {
    std::uint64_t bad_checksum = 0;
    std::uint64_t bad_frame = 0;  ///< Cut short, or around no packet.
  };

  /// The packet that this byte completes.
  std::optional<Packet> add(std::uint8_t byte);
  /// Since the last call.
  Errors take_errors() { return std::exchange(errors_, {}); }

 private:
  /// The reading of a frame that begins at one flag.
  struct Attempt {
    enum class State : std::uint8_t {
      kRevision,
      kCount,
      kBody,
      kEscape,
      kFcsHigh,
      kFcsLow,
      kEnd,
      // It is over.
      kNoFrame,
      kCutShort,
      kBadChecksum,
      kWhole,
    };

    State state = State::kRevision;
    Bytes covered;  // By the FCS: revision, count and packet.
    std::uint16_t sum = 0;

    State after(std::uint8_t byte);
  };

  // The count and the FCS are not escaped, so a flag there may be data, or may begin the frame that follows a
  // truncated one. Both readings are followed. A flag in a body ends an attempt, so there are only a few.
  std::vector<Attempt> attempts_;
  Errors errors_;
};

}  // namespace flitlab::wire::mctp
