#include "fabric/topology.h"

#include <algorithm>

#include "base/assert.h"

namespace flitlab::fabric {
namespace {

using Kind = Description::Kind;

host::Path path_to(const Description& description, std::size_t device) {
  host::Path path;
  for (const std::size_t link : links_to(description, device))
    path.push_back(description.links[link].dsp.port);
  return path;
}

}  // namespace

std::vector<std::size_t> links_to(const Description& description, std::size_t device) {
  std::vector<std::size_t> links;
  Kind kind = Kind::kDevice;
  for (std::size_t part = device; kind != Kind::kHost;) {
    const auto above = std::ranges::find_if(description.links, [&](const Description::Link& link) {
      return link.usp.kind == kind && link.usp.part == part;
    });
    ensure(above != description.links.end(), "a target lies under a host");
    links.insert(links.begin(), static_cast<std::size_t>(above - description.links.begin()));
    kind = above->dsp.kind;
    part = above->dsp.part;
  }
  return links;
}

std::vector<host::RegionRequest> region_requests(const Description& description, std::size_t host) {
  std::vector<host::RegionRequest> requests;
  for (const Description::Region& region : description.regions) {
    if (region.host != host) continue;
    requests.push_back({.name = region.name, .ways = region.ways, .granularity = region.granularity});
    for (const std::size_t target : region.targets) {
      const Description::Device& device = description.devices[target];
      requests.back().targets.push_back({path_to(description, target), device.config.capacity, device.name});
    }
  }
  return requests;
}

const std::string& name_of(const Description& description, const Description::End& end) {
  if (end.kind == Kind::kHost) return description.hosts[end.part].name;
  return end.kind == Kind::kSwitch ? description.switches[end.part].name : description.devices[end.part].name;
}

}  // namespace flitlab::fabric
