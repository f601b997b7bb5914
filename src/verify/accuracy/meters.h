#pragma once

#include <string>

#include "fabric/description.h"
#include "wire/message.h"

/// Each meter runs one simulation, and watches its first source or its first link.
namespace flitlab::accuracy {

/// Keys that aim `traffic.t` at the device's memory.
inline constexpr const char* kToMemory = R"(region.r.host=cpu region.r.targets=["mem"] traffic.t.region=r )";

/// The host `cpu`, the device `mem` and the `link.up` between them, or with `switched` a switch `sw` and
/// `link.down` too. `keys` are PATH=VALUE, parted by spaces, and make `traffic.t`.
fabric::Description rig(const std::string& keys, bool switched = false);

/// Of reads and writes together, as `flitlab run` has it.
double gb_per_s(fabric::Description system, bool multi_data_header = true);
/// Without the first and the last tenth of the requests, in which a cache fills. Not for a mix, of which the
/// rest would hold other shares.
double steady_gb_per_s(fabric::Description system);
/// The mean.
double read_ns(fabric::Description system);
/// The same for reads that come one at a time, at random moments.
double idle_ns(fabric::Description system);
/// Of the 256B flits received, the share that failed the CRC after the FEC.
double flit_error_rate(fabric::Description system);

/// At the device's pins, the mean from a message to its answer. It includes both their flits, and the wait
/// for a flit to begin. Only one may be under way.
double pin_to_pin_ns(fabric::Description system, wire::Channel question, wire::Channel answer);
/// 68B: the mean from a flit's arrival at the device's pins until its Ack leaves them.
double ack_ns(fabric::Description system);
/// The mean from a credit's arrival at the host's pins until it sends the read that was waiting for it.
double credit_ns(fabric::Description system);

}  // namespace flitlab::accuracy
