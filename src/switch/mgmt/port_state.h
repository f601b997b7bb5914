#pragma once

#include "link/port.h"
#include "wire/cci/fm_api.h"

namespace flitlab::sw {

/// All of a port's state that its link knows, which is all but its use and PERST#.
wire::cci::PortState link_state(const link::Port& port);

}  // namespace flitlab::sw
