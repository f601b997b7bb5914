#include "fabric/load/route.h"

#include <algorithm>

#include "fabric/system.h"

namespace flitlab::fabric::load {
namespace {

using Part = Description::Kind;

void insert(std::vector<std::size_t>& sorted, std::size_t item) {
  const auto place = std::ranges::lower_bound(sorted, item);
  if (place == sorted.end() || *place != item) sorted.insert(place, item);
}

/// Adds the links between a part and the route's host. It goes by the cables, since bindings change.
bool climb(const Description& description, Part kind, std::size_t part, Route& route) {
  if (kind == Part::kHost) return part == route.host;
  bool reached = false;
  for (std::size_t index = 0; index < description.links.size(); ++index) {
    const Description::Link& link = description.links[index];
    if (link.usp.kind != kind || link.usp.part != part) continue;
    if (!route.crosses(index) && !climb(description, link.dsp.kind, link.dsp.part, route)) continue;
    insert(route.links, index);
    reached = true;
  }
  return reached;
}

void add_region(const System& system, const Description::Region& region, Route& route) {
  for (const Description::Target& target : region.targets) {
    const std::optional<std::size_t> host = system.topology.host_of(target);
    if (host == route.host) {
      for (const std::size_t link : system.topology.links_to(target)) insert(route.links, link);
      if (region.translated) insert(route.translators, system.topology.vcs_above(target).first);
    } else {
      climb(system.description, Part::kDevice, target.device, route);
    }
    insert(route.memories, target.device);
  }
}

void add_agent(const System& system, Description::Agent agent, Route& route) {
  if (agent.kind != Part::kDevice) return;
  climb(system.description, agent.kind, agent.part, route);
}

std::size_t host_of(const System& system, const Description::Traffic& traffic) {
  if (!traffic.from) return system.description.regions[*traffic.region].host;
  if (traffic.from->kind == Part::kHost) return traffic.from->part;
  return system.topology.host_of({traffic.from->part, traffic.from->ld}).value_or(0);
}

}  // namespace

Route Route::of(const System& system, std::size_t traffic) {
  const Description::Traffic& described = system.description.traffic[traffic];
  Route route{.host = host_of(system, described)};
  if (described.region) add_region(system, system.description.regions[*described.region], route);
  if (described.from) add_agent(system, *described.from, route);
  if (described.to) add_agent(system, *described.to, route);

  auto& [down, up] = route.queues;
  switch (described.protocol) {
    case traffic::Protocol::kMem:
      down[wire::kMemReqRsp] = up[wire::kMemData] = described.config.reads > 0;
      down[wire::kMemData] = up[wire::kMemReqRsp] = described.config.writes > 0;
      break;
    case traffic::Protocol::kIo: down[kIoQueue] = up[kIoQueue] = true; break;
    case traffic::Protocol::kCache:
      down.set()[kIoQueue] = up.set()[kIoQueue] = described.cache.write_as == traffic::WriteAs::kPush;
      break;
  }
  return route;
}

bool Route::crosses(std::size_t link) const { return std::ranges::binary_search(links, link); }

void Route::add(const Route& other) {
  for (const std::size_t link : other.links) insert(links, link);
  for (const std::size_t device : other.memories) insert(memories, device);
  for (const std::size_t sw : other.translators) insert(translators, sw);
  for (std::size_t way = 0; way < queues.size(); ++way) queues[way] |= other.queues[way];
}

}  // namespace flitlab::fabric::load
