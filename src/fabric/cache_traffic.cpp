#include "fabric/cache_traffic.h"

#include <algorithm>
#include <memory>
#include <set>

namespace flitlab::fabric {
namespace {

using Kind = Description::Kind;

/// Of a device, as its host's firmware left it.
Expected<unsigned> cache_id_of(const System& system, std::size_t host, std::size_t device) {
  const host::Caches& caches = system.hosts[host]->root_complex().caches();
  const host::Path path = system.topology.path_to({device});
  const std::string& name = system.description.devices[device].name;
  const auto found = caches.find(path);
  if (found == caches.end())
    return fail({}, "enumeration found no cache where {} is, at {}", name, host::to_string(path));
  if (!found->second)
    return fail({}, "the cache of {} is not enabled: {}", name, found->second.error().cause);
  return found->second;
}

std::size_t root_port_of(const System& system, std::size_t host, std::size_t device) {
  return system.hosts[host]->ports().index_of(system.topology.path_to({device}).front());
}

sw::CachePipeline& pipeline_below(System& system, std::size_t link) {
  const Description::End& usp = system.description.links[link].usp;
  const std::vector<sw::VcsSpec>& specs = system.topology.virtual_switches(usp.part);
  const auto vcs = std::ranges::find(specs, usp.port, &sw::VcsSpec::upstream) - specs.begin();
  return system.switches[usp.part]->vcs(static_cast<std::size_t>(vcs)).cache();
}

void start_caches(System& system, std::size_t host) {
  for (std::size_t device = 0; device < system.devices.size(); ++device) {
    if (!system.description.devices[device].config.has_cache() || system.topology.host_of({device}) != host ||
        !cache_id_of(system, host, device))
      continue;
    system.devices[device]->start_cache(system.checkers[host]);
    const std::vector<std::size_t> links = system.topology.links_to({device});
    for (const std::size_t link : std::span{links}.first(links.size() - 1))
      pipeline_below(system, link).start();
  }
}

/// Tells the home which of a region's sets lie in Type 2 devices whose caches are at work. Each has one way.
void declare_owners(System& system, std::size_t index) {
  const Description::Region& region = system.description.regions[index];
  const Expected<host::RegionPlan>& plan = system.plan_of(index);
  host::CacheAgent& home = *system.hosts[region.host]->cache();
  for (std::size_t set = 0; plan && set < plan->sets.size(); ++set) {
    const std::size_t device = region.targets[set * region.ways].device;
    if (system.devices[device]->cache() == nullptr) continue;
    host::HomeMemory::DeviceCoherent range{plan->sets[set].base, plan->sets[set].size};
    const bool asks =
        std::ranges::any_of(system.description.traffic, [&](const Description::Traffic& traffic) {
          return traffic.region == index && traffic.from == Description::Agent{Kind::kDevice, device};
        });
    if (asks)
      range.owner =
          home.agent_of(root_port_of(system, region.host, device), *cache_id_of(system, region.host, device));
    home.memory().add(range);
  }
}

using Submit = std::function<void(const coherence::Operation&)>;

Expected<Submit> connect_pusher(System& system, std::size_t host, const Description::Traffic& traffic) {
  const std::size_t device = traffic.to->part;
  const Expected<unsigned> id = cache_id_of(system, host, device);
  if (!id) return tl::unexpected{id.error()};
  const host::Path path = system.topology.path_to({device});
  const host::Hierarchy& hierarchy = system.hosts[host]->root_complex().hierarchy();
  const host::Function function =
      hierarchy.contains(path) ? hierarchy.at(path).function.value_or(host::Function{}) : host::Function{};
  if (!function.bar)
    return fail({}, "{} got no address for its BAR", system.description.devices[device].name);

  const auto [sw, vcs] = system.topology.vcs_above({device});
  system.switches[sw]->vcs(vcs).cache().connect_tag_bus(
      path.back(),
      system.devices[device]->cache()->tag_bus(system.description.switches[sw].config.cache.tag_skew));
  host::CacheAgent& home = *system.hosts[host]->cache();
  const std::size_t port = root_port_of(system, host, device);
  host::Pusher* pusher = home.pusher();
  const unsigned target =
      pusher->add({port, function.header.id, *function.bar, home.agent_of(port, *id), traffic.cache});
  return [pusher, target](const coherence::Operation& operation) { pusher->submit(target, operation); };
}

Expected<Submit> connect(System& system, std::size_t host, const Description::Traffic& traffic) {
  if (traffic.cache.write_as == traffic::WriteAs::kPush) return connect_pusher(system, host, traffic);
  coherence::Processor* processor = &system.hosts[host]->cache()->cpu();
  if (traffic.from->kind == Kind::kDevice) {
    if (const Expected<unsigned> id = cache_id_of(system, host, traffic.from->part); !id)
      return tl::unexpected{id.error()};
    processor = &system.devices[traffic.from->part]->cache()->processor();
  }
  return [processor](const coherence::Operation& operation) { processor->submit(operation); };
}

}  // namespace

std::optional<std::size_t> home_of(const Topology& topology, Description::Agent agent) {
  return agent.kind == Kind::kHost ? agent.part : topology.host_of({agent.part, agent.ld});
}

bool is_behind_engine(const Description& description, const Topology& topology, std::size_t device) {
  return std::ranges::any_of(topology.links_to({device}), [&](std::size_t link) {
    const Description::End& above = description.links[link].dsp;
    return above.kind == Kind::kSwitch &&
           description.switches[above.part].config.cache.coherency == sw::Coherency::kSwitch;
  });
}

void prepare_caches(System& system) {
  std::set<std::size_t> hosts;
  std::set<std::size_t> regions;
  for (const Description::Traffic& traffic : system.description.traffic) {
    if (traffic.protocol != traffic::Protocol::kCache) continue;
    hosts.insert(home_of(system.topology, traffic.from.value()).value());
    if (traffic.region) regions.insert(*traffic.region);
  }
  for (const std::size_t host : hosts) {
    system.hosts[host]->start_cache(system.checkers[host]);
    start_caches(system, host);
  }
  for (const std::size_t region : regions) declare_owners(system, region);
}

Expected<> start_cache_traffic(System& system, std::size_t traffic) {
  const Description::Traffic& described = system.description.traffic[traffic];
  std::vector<traffic::Range> ranges;
  if (!described.region) {
    ranges.push_back({Hpa{described.cache.offset}, host::kCoherentMemory - described.cache.offset});
  } else if (const Expected<host::RegionPlan>& plan = system.plan_of(*described.region)) {
    for (const host::RegionPlan::Set& set : plan->sets) ranges.push_back({set.base, set.size});
  } else {
    return {};  // The region tells why.
  }
  const coherence::Workload::Spec spec{described.config, described.cache, ranges, system.random_for(traffic)};
  return connect(system, home_of(system.topology, described.from.value()).value(), described)
      .map([&](const Submit& submit) {
        system.workloads.push_back(
            std::make_unique<coherence::Workload>(system.scheduler, spec, system.stats[traffic], submit));
      });
}

}  // namespace flitlab::fabric
