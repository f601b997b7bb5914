#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <utility>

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
  enum class State : std::uint8_t { kHunt, kRevision, kCount, kBody, kEscape, kFcsHigh, kFcsLow, kEnd };

  void add_body(std::uint8_t byte);
  std::optional<Packet> finish(std::uint8_t byte);

  State state_ = State::kHunt;
  Bytes covered_;  // By the FCS: revision, count and packet.
  std::uint16_t fcs_ = 0;
  Errors errors_;
};

}  // namespace flitlab::wire::mctp
