#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include "formats/intake/row.h"
#include "wire/ordered_set.h"
#include "wire/scrambler.h"

// Ordered sets as they stand in a lane's symbols, without the K flags and sync headers that would mark them.

namespace flitlab::formats::intake {

struct SeenSet {
  enum class Kind : std::uint8_t {
    kTraining,
    kSkp,
    kElectricalIdle,
    kElectricalIdleExit,
    kStartOfData,
    kFastTraining
  };

  Kind kind = Kind::kTraining;
  wire::Coding coding = wire::Coding::k8b10b;
  std::size_t size = 16;
};

/// The set that `symbols` begin, if it is one that is not scrambled, or no longer. A TS may be damaged.
std::optional<SeenSet> see_set_8b10b(ByteView symbols);
/// With 128b/130b or 1b/1b.
std::optional<SeenSet> see_block(ByteView symbols);

/// The first 16 symbols. Steps `scrambler` over them all.
wire::OrderedSet descramble_training_set(ByteView symbols, wire::Scrambler128b130b& scrambler);
/// The scrambler as it was before `symbols`, if they could be a scrambled TS. Its identifiers are 32 known
/// bits, of which 23 give the state and the others check it.
std::optional<wire::Scrambler128b130b> solve_scrambler(ByteView symbols);
/// The scrambler after a 128b/130b SKP, unless it is a Control SKP, which does not carry it.
std::optional<wire::Scrambler128b130b> scrambler_in_skp(ByteView skp);

}  // namespace flitlab::formats::intake
