#pragma once

#include <fmt/core.h>

#include <cstddef>

#include "fabric/description.h"
#include "fabric/simulation.h"

namespace flitlab::testing {

using fabric::Description;

/// A host, and `traffic` to a region that has no targets yet.
inline Description lone_host(const traffic::Config& traffic) {
  return {.hosts = {{"cpu"}},
          .regions = {{.name = "pool"}},
          .traffic = {{.name = "load", .region = 0, .config = traffic}}};
}

/// Hangs a device on `above`, as one more way of the region.
inline void add_device(Description& system, const Description::End& above) {
  const std::size_t index = system.devices.size();
  system.devices.push_back({fmt::format("mem{}", index)});
  system.links.push_back({.name = fmt::format("down{}", index),
                          .dsp = above,
                          .usp = {.kind = Description::Kind::kDevice, .part = index}});
  system.regions[0].targets.push_back({index});
  system.regions[0].ways = static_cast<unsigned>(index + 1);
}

inline Description direct(const traffic::Config& traffic) {
  Description system = lone_host(traffic);
  add_device(system, {});
  return system;
}

/// Link 0 joins the host to a switch, and the others join that to four devices.
inline Description switched(const traffic::Config& traffic) {
  Description system = lone_host(traffic);
  system.switches = {{"sw"}};
  system.links = {{.name = "up", .usp = {.kind = Description::Kind::kSwitch}}};
  for (unsigned port = 1; port <= 4; ++port)
    add_device(system, {.kind = Description::Kind::kSwitch, .port = port});
  return system;
}

/// At both ends.
inline void offer(Description::Link& link, phy::FlitFormat flit, phy::Rate rate = phy::Rate::k32) {
  link.dsp.offer.flit = link.usp.offer.flit = flit;
  link.dsp.offer.rate = link.usp.offer.rate = rate;
}

}  // namespace flitlab::testing

namespace flitlab::fabric {
inline Results run(Description system) { return Simulation{std::move(system)}.run(); }
}  // namespace flitlab::fabric
