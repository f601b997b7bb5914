#pragma once

#include <vector>

#include "base/time.h"
#include "wire/tlp.h"

namespace flitlab::sw {

/// The CXL.io pipeline.
struct IoConfig {
  /// Memory requests of class `from` leave that physical port as class `to`.
  struct TcMapping {
    unsigned port = 0;
    unsigned from = 0;
    unsigned to = 0;
  };

  /// From the pins of the ingress port, whose own latency is part of it, to the egress port.
  Duration latency = std::chrono::nanoseconds{89};
  bool cut_through = true;
  unsigned cut_through_bytes = 16;            ///< Of a TLP, before it is routed.
  unsigned route_table = 1024;                ///< Entries: four for each of 256 bridges.
  std::vector<wire::Bdf> allowed_requesters;  ///< Of requests from below. Empty: any.
  bool mailbox = false;                       ///< Each upstream port has a function 1 for it.
  bool rewrite_completer_id = false;
  std::vector<TcMapping> tc_map;
  bool rewrite_requester_id = false;  ///< A fault.
};

}  // namespace flitlab::sw
