#pragma once

#include <optional>

#include "wire/mctp.h"
#include "wire/tlp_message.h"

// MCTP in PCIe vendor-defined messages (DSP0238).

namespace flitlab::wire::mctp {

struct Vdm {
  Routing routing = Routing::kById;
  Bdf requester{};
  Bdf target{};  ///< Of one that is routed by ID.
  Packet packet;
};

/// From its header alone: a Type 1 vendor-defined message of the DMTF's.
bool is_vdm(const Tlp& tlp);
Tlp to_tlp(const Vdm& vdm);
/// None unless it holds a sound packet.
std::optional<Vdm> decode_vdm(const Tlp& tlp);

}  // namespace flitlab::wire::mctp
