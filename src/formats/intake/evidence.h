#pragma once

#include <cstdint>

#include "formats/intake/options.h"
#include "formats/intake/row.h"
#include "formats/intake/unit.h"

namespace flitlab::formats::intake {

/// How far some bytes show that they were cut at the right place and read in the right order.
enum class Evidence : std::uint8_t {
  kNone,
  kWeak,    ///< They are as they should be, but so regular that other readings might be too.
  kStrong,  ///< A CRC, or its like, holds over bytes that are not all zero.
};

/// Each takes exactly a flit.
Evidence weigh_flit68(ByteView flit);
/// A 68B flit without its protocol ID.
Evidence weigh_flit66(ByteView flit);
/// Its CRC and its FEC must both hold as they are.
Evidence weigh_flit256(ByteView flit);

Evidence weigh(const Unit& unit, const Options& options);

/// Whether `bytes` begin with two equal and valid bytes of a protocol ID.
bool has_protocol_id(ByteView bytes);
bool all_zero(ByteView bytes);

}  // namespace flitlab::formats::intake
