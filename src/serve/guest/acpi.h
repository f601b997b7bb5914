#pragma once

#include <span>

#include "base/bytes.h"
#include "host/guest/address_map.h"
#include "serve/guest/front_end.h"

namespace flitlab::serve {

/// The CXL Early Discovery Table: the host bridges' registers, and the windows (CXL 3.1 §9.18.1).
Bytes make_cedt(const host::AddressMap& map);
/// Declares the CXL root and its host bridges, and opens the forwarding device's apertures before anything
/// looks into them. Bridge n has the UID and the PCI segment n + 1, since segment 0 is QEMU's.
Bytes make_ssdt(const host::AddressMap& map, std::span<const Aperture> apertures);

}  // namespace flitlab::serve
