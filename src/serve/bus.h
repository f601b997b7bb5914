#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "mgmt/endpoint.h"
#include "wire/mctp_serial.h"

namespace flitlab::fabric {
class System;
}

namespace flitlab::serve {

/// The MCTP endpoints that an outside manager can reach: those of the switches, and then of the devices.
class Bus {
 public:
  explicit Bus(fabric::System& system);

  [[nodiscard]] const std::vector<mgmt::Endpoint*>& endpoints() const { return endpoints_; }
  /// "sw has EID 8, mem0 has EID 9".
  [[nodiscard]] std::string describe() const;

  /// A broadcast goes to all, and a packet for the null EID to the first. False if nobody has its EID.
  [[nodiscard]] bool deliver(const mgmt::Endpoint::Path& path, const wire::mctp::Packet& packet) const;
  /// A damaged frame names nobody, so all count it.
  void count(const wire::mctp::Deframer::Errors& errors) const;
  void forget(std::uint64_t path) const;
  /// Tells the event stream of a packet from a manager, or to one.
  void announce(const wire::mctp::Packet& packet, bool inbound) const;

 private:
  fabric::System& system_;
  std::vector<mgmt::Endpoint*> endpoints_;
};

}  // namespace flitlab::serve
