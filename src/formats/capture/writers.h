#pragma once

#include <memory>

#include "formats/capture/output.h"

namespace flitlab::formats::capture {

/// LINK.capture, for `check` and `decode`.
std::unique_ptr<Writer> make_captures(fabric::System& system, Output& output);
/// LINK.down.flit68.mem and the like, for `$readmemh`.
std::unique_ptr<Writer> make_readmemh(fabric::System& system, Output& output);
/// mctp.pcap, and cci.lua, with which Wireshark reads it.
std::unique_ptr<Writer> make_pcap(fabric::System& system, Output& output);

}  // namespace flitlab::formats::capture
