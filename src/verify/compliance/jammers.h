#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>

#include "base/field.h"
#include "link/phy/jammer.h"
#include "wire/dllp.h"

// Error injection, which the standard does with an exerciser or the Compliance DOE.

namespace flitlab::compliance {

using FlitFilter = std::function<bool(const wire::ProtocolId&, const wire::Flit68&)>;

bool is_almp(const wire::ProtocolId& id, const wire::Flit68& flit);
/// A CXL.cachemem flit other than RETRY.
bool is_retryable(const wire::ProtocolId& id, const wire::Flit68& flit);
/// A CXL.io flit that holds a whole TLP.
bool holds_tlp(const wire::ProtocolId& id, const wire::Flit68& flit);
/// A CXL.cachemem protocol flit whose first slot has the format H`format`.
FlitFilter has_header_slot(unsigned format);

/// Strikes the first flit that is `wanted`.
phy::Jammer once(FlitFilter wanted, phy::Jammer strike);
/// Sets bits of the first message of slot 0, under a good CRC.
phy::Jammer set_in_header_slot(const Field& field, std::uint64_t value);
/// Flips two bits of the CRC of `flits` retryable flits in a row, in each `period` of them.
phy::Jammer spoil_crcs(std::size_t flits, std::size_t period);
/// Flips a bit of the credits of one UpdateFC in each `period`.
phy::Jammer spoil_update_fcs(std::size_t period);
/// Puts it in place of idle tokens, once.
phy::Jammer insert_dllp(const wire::DllpBytes& dllp);

}  // namespace flitlab::compliance
