#pragma once

#include <functional>

#include "wire/flit68.h"
#include "wire/protocol_id.h"

namespace flitlab::phy {

/// Test equipment in one direction of a channel. It may rewrite each 68B flit but the NULL ones.
using Jammer = std::function<void(wire::ProtocolId&, wire::Flit68&)>;

}  // namespace flitlab::phy
