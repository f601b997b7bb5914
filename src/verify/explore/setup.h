#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

#include "base/ids.h"

namespace flitlab::explore {

/// How much may happen on the way to a state. The number of steps is not bounded.
struct Bound {
  static constexpr unsigned kMaxRequests = 100;
  /// A ninth watchdog in a row ends the link by design.
  static constexpr unsigned kMaxFaults = 8;
  static constexpr unsigned kMaxInFlight = 7;

  std::optional<unsigned> requests;  ///< Of all link layers together. None: any number.
  unsigned faults = 0;
  unsigned in_flight = 1;  ///< ALMPs, each way. The sender of another waits.
};

/// One search: a link, and what its surroundings may do to it.
struct Setup {
  static constexpr std::size_t kDefaultStates = 4'000'000;
  static constexpr std::size_t kMaxStates = 50'000'000;

  bool flit256 = false;
  unsigned vlsms = 2;  ///< 1: CXL.io only.
  Bound bound;
  std::size_t max_states = kDefaultStates;

  // Faults from which the standard does not claim to recover.
  bool drop = false;
  bool insert = false;

  // What we add to the standard's rules.
  bool watchdog = true;
  bool dwell = true;
};

enum class Check : std::uint8_t { kDeadlock, kReceiverReady, kStatusResolution, kAgreement, kUnexpectedAlmp };

constexpr std::string_view name(Check check) {
  constexpr std::array kNames{"deadlock", "receiver-ready", "status-resolution", "agreement",
                              "unexpected-almp"};
  return kNames[raw(check)];
}

}  // namespace flitlab::explore
