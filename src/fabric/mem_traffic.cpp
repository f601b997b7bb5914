#include "fabric/mem_traffic.h"

namespace flitlab::fabric {

void load_mrds(System& system) {
  for (std::size_t index = 0; index < system.description.regions.size(); ++index) {
    const Description::Region& region = system.description.regions[index];
    const Expected<host::RegionPlan>& plan = system.plan_of(index);
    if (!region.translated || !plan) continue;
    const auto [sw, vcs] = system.topology.vcs_above(region.targets.front());
    sw::Mrtu& mrtu = system.switches[sw]->vcs(vcs).mem().mrtu();
    host::Requester& requester = system.hosts[region.host]->requester();
    for (const Description::Mrd& described : region.mrds) {
      sw::Mrd mrd = described.mrd;
      mrd.base = Hpa{raw(plan->sets.front().base) + raw(mrd.base)};
      mrd.target = static_cast<std::uint16_t>(system.topology.path_to(region.targets[mrd.target]).back());
      if (described.at) {
        mrtu.update(system.scheduler.now() + *described.at, mrd,
                    [&requester, mrd] { requester.void_contents({mrd.base, mrd.size()}); });
      } else if (!system.description.switches[sw].config.mgmt.storage.saved) {
        ensure(mrtu.load(mrd).has_value(), "a description's MRDs fit their table");
      }
    }
  }
}

void start_mem_traffic(System& system, std::size_t traffic) {
  const Description::Traffic& described = system.description.traffic[traffic];
  if (!system.plan_of(*described.region)) return;
  host::Host& host = *system.hosts[system.description.regions[*described.region].host];
  system.stats[traffic].source = traffic;
  host.requester().start(described.config, system.index_in_host(*described.region),
                         system.random_for(traffic), system.stats[traffic]);
}

}  // namespace flitlab::fabric
