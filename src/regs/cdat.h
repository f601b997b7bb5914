#pragma once

#include <cstdint>
#include <vector>

#include "base/bytes.h"
#include "base/time.h"

/// The Coherent Device Attribute Table (CDAT 1.01), by which a device or a switch tells how fast it is.
namespace flitlab::regs::cdat {

/// The structures that follow the table's header.
using Structures = std::vector<Bytes>;

/// For reads and writes alike.
struct Performance {
  Duration latency{};
  double bandwidth = 0;  ///< In bytes a second.
};

/// The raw bandwidth that a Link Capabilities register offers, in bytes a second.
double link_bandwidth(std::uint32_t link_capabilities);

/// A DSMAS and its DSLBISs for each partition that is not empty. The volatile one lies at DPA 0.
Structures of_memory(std::uint64_t volatile_bytes, std::uint64_t persistent_bytes, Performance performance);
/// SSLBISs, from the upstream port to any other.
Structures of_switch(Performance performance);

/// With the length and the checksum of the whole table.
Bytes header(const Structures& structures, std::uint32_t sequence);

}  // namespace flitlab::regs::cdat
