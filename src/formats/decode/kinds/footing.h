#pragma once

#include <cstddef>
#include <span>

#include "base/ids.h"
#include "formats/decode/record.h"
#include "wire/flit256.h"
#include "wire/flit68.h"

// A slot of data has no mark: only the headers before it tell. Where those were not captured, the count of
// data slots still owed is found by trying each on the flits that follow.

namespace flitlab::formats::decode {

/// Flits that a count is tried on.
inline constexpr std::size_t kTrialFlits = 32;

struct Footing {
  unsigned owed = 0;       ///< The least count under which the most flits are legal.
  bool other_way = false;  ///< They are not legal as they stand, but would be in the other direction.
};

/// `flits` are CXL.cachemem flits with good CRCs.
Footing find_footing(Direction way, std::span<const wire::Payload> flits);
Footing find_footing(Direction way, wire::Layout256 layout, std::span<const wire::Flit256> flits);

/// The messages that an unpacker gives for `owed` slots, which have no headers and are to be dropped.
constexpr unsigned unclaimed_messages(unsigned owed) { return (owed + 3) / 4; }
/// Warns of what was assumed.
void tell(const Footing& footing, Direction way, Record& record);
/// Warns, unless `owed` is 0, that a stream breaks off within a message.
void tell_still_owed(std::size_t owed, Record& record);

}  // namespace flitlab::formats::decode
