#pragma once

#include <array>
#include <bit>
#include <cstdint>

#include "wire/ordered_set.h"
#include "wire/rate.h"

namespace flitlab::wire {

inline constexpr unsigned kMaxLanes = 16;

/// A set of a port's physical lanes: bit n is lane n.
using Lanes = std::uint32_t;

constexpr Lanes first_lanes(unsigned count) { return (1U << count) - 1; }
constexpr bool has_lane(Lanes lanes, unsigned lane) { return ((lanes >> lane) & 1U) != 0; }
constexpr unsigned width(Lanes lanes) { return static_cast<unsigned>(std::popcount(lanes)); }

/// What a data stream is made of.
struct Framing {
  enum class Unit : std::uint8_t { kSymbols, kFlit68, kFlit256 };
  Unit unit = Unit::kSymbols;
  bool sync_header_bypass = false;

  bool operator==(const Framing&) const = default;
};

/// What a transmitter repeats until it has something else to send. A run of any length is one value.
struct Signal {
  enum class Kind : std::uint8_t {
    kElectricalIdle,
    kOrderedSets,
    kDataStream,  ///< Idle symbols, NULL flits or IDLE flits, wherever no other flit takes their place.
    kBeacon,
  };

  Kind kind = Kind::kElectricalIdle;
  Rate rate = Rate::k2_5;
  Lanes lanes = 0;  ///< The others are in electrical idle.
  std::array<OrderedSet, kMaxLanes> sets{};
  Framing framing;
  bool reversed = false;  ///< A data stream is striped from the highest of `lanes` down.

  bool operator==(const Signal&) const = default;
};

}  // namespace flitlab::wire
