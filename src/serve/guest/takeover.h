#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "fabric/description.h"
#include "host/guest/address_map.h"
#include "serve/guest/qemu.h"

// What becomes of a scenario's host when a guest takes it over.

namespace flitlab::serve {

/// Where the regions of a host lie for a guest in that QEMU. An Error says which does not fit, and what to
/// do.
Expected<host::AddressMap> plan_guest(const fabric::Description& description, std::size_t host,
                                      const Qemu& qemu);

/// Takes out the traffic and the managers that need a host's own firmware, and names each.
std::vector<std::string> make_way_for_guest(fabric::Description& description, std::size_t host);

}  // namespace flitlab::serve
