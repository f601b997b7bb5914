#pragma once

#include "fabric/system.h"
#include "formats/capture/output.h"

namespace flitlab::cli {

/// Each line that a device's media hold, if it is not all zeros: the device, its DPA, and 64 bytes in hex.
void dump_memory(fabric::System& system, formats::OutputFile& file);

}  // namespace flitlab::cli
