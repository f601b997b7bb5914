#include "serve/guest/takeover.h"

#include <algorithm>

#include "fabric/cache_traffic.h"
#include "fabric/topology.h"

namespace flitlab::serve {

using fabric::Description;

Expected<host::AddressMap> plan_guest(const Description& description, std::size_t host, const Qemu& qemu) {
  std::vector<unsigned> root_ports;
  for (const Description::Link& link : description.links) {
    if (link.dsp.kind == Description::Kind::kHost && link.dsp.part == host)
      root_ports.push_back(link.dsp.port);
  }
  std::ranges::sort(root_ports);
  const host::Range memory = qemu.make_front_end()->apertures().front().range;
  return host::AddressMap::plan(root_ports, fabric::Topology::of(description).region_requests(host), memory)
      .map_error([&](const Error& error) {
        if (error.where.empty()) return Error{"host " + description.hosts[host].name, error.cause};
        return Error{
            "region " + error.where,
            fmt::format("{}. {} has a window of {} GiB: give the devices a smaller capacity{}", error.cause,
                        qemu.describe(), memory.size >> 30U,
                        qemu.forwarder == Qemu::Forwarder::kProxy ? ", or use QEMU 10.1 or later" : "")};
      });
}

std::vector<std::string> make_way_for_guest(Description& description, std::size_t host) {
  const fabric::Topology topology = fabric::Topology::of(description);
  const auto is_its = [&](const std::optional<Description::Agent>& agent) {
    return agent && fabric::home_of(topology, *agent) == host;
  };
  std::vector<std::string> names;
  std::erase_if(description.traffic, [&](const Description::Traffic& traffic) {
    const bool goes = (traffic.region && description.regions[*traffic.region].host == host) ||
                      is_its(traffic.from) || is_its(traffic.to);
    if (goes) names.push_back("traffic " + traffic.name);
    return goes;
  });
  std::erase_if(description.managers, [&](const fabric::ManagerConfig& manager) {
    if (manager.host == host) names.push_back("manager " + manager.name);
    return manager.host == host;
  });
  return names;
}

}  // namespace flitlab::serve
