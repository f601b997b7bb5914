#pragma once

#include <cstdint>

namespace flitlab::phy {

/// What a port has seen in Flit Mode. NOP flits that only repeat the one before are in none of these.
struct Counters {
  std::uint64_t flits_received = 0;
  std::uint64_t crc_errors = 0;     ///< Flits whose CRC was wrong as they arrived, before any correction.
  std::uint64_t fec_corrected = 0;  ///< Flits that the FEC mended.
  std::uint64_t uncorrectable = 0;  ///< Flits that were invalid even so.
  std::uint64_t flits_sent = 0;     ///< Payload flits, each counted once.
  std::uint64_t empty_flits = 0;    ///< Those of them that were Empty.
  std::uint64_t replays = 0;
  std::uint64_t flits_replayed = 0;
  std::uint64_t replay_timeouts = 0;
  std::uint64_t replay_rollovers = 0;
  std::uint64_t nop_hints = 0;  ///< Sent.

  bool operator==(const Counters&) const = default;
};

}  // namespace flitlab::phy
