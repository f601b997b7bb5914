#include "fabric/switch_management.h"

#include <algorithm>

namespace flitlab::fabric {

void connect_switches(System& system) {
  for (std::size_t index = 0; index < system.switches.size(); ++index) {
    if (!system.switches[index]) continue;
    system.switches[index]->engine().on_remap([&system, index](std::size_t vcs, const sw::Mrd& mrd) {
      const std::vector<Description::Host>& hosts = system.description.hosts;
      const auto host = std::ranges::find(hosts, system.topology.virtual_switches(index)[vcs].host,
                                          &Description::Host::name);
      if (host != hosts.end())
        system.hosts[static_cast<std::size_t>(host - hosts.begin())]->requester().void_contents(
            {mrd.base, mrd.size()});
    });
  }
}

}  // namespace flitlab::fabric
