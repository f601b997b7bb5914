#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "switch/cache/config.h"
#include "switch/io/config.h"
#include "switch/mem/config.h"
#include "switch/mgmt/config.h"

namespace flitlab::sw {

enum class Arbitration : std::uint8_t { kRoundRobin, kWeighted };

struct Config {
  std::uint8_t eid = 8;         ///< Its MCTP endpoint ID.
  unsigned egress_queue = 128;  ///< Messages queued for each egress port and channel.
  Arbitration arbitration = Arbitration::kRoundRobin;
  unsigned spare_vppbs = 0;  ///< In each virtual switch.
  IoConfig io;
  CacheConfig cache;
  MemConfig mem;
  MgmtConfig mgmt;
};

/// What a switch knows of the host above a virtual switch.
struct Tenant {
  unsigned weight = 1;
  bool trusted = false;
};

/// A virtual switch as it comes out of non-volatile storage. Ports go by their Port Numbers.
struct VcsSpec {
  struct Vppb {
    unsigned number = 0;           ///< The Port Number that the host sees.
    std::optional<unsigned> port;  ///< None: unbound.
    std::optional<unsigned> ld;    ///< None: bound to the whole port.
  };

  std::string host;  ///< Empty if nothing binds its upstream link to one.
  Tenant tenant;
  unsigned upstream = 0;
  std::vector<Vppb> vppbs;
};

}  // namespace flitlab::sw
