#include "fabric/unmodelled.h"

#include <fmt/core.h>

namespace flitlab::fabric {

std::optional<std::string> unmodelled_link(const System& system, const Description::Region& region) {
  if (region.hot_add) return std::nullopt;
  for (const Description::Target target : region.targets) {
    for (const std::size_t link : system.topology.links_to(target)) {
      const std::optional<phy::Outcome> outcome = system.links[link].dsp->phy().outcome();
      // The link's own `why` tells the rest.
      if (outcome && outcome->flit == phy::FlitFormat::kPbr) {
        return fmt::format("it lies behind the PBR link {}", system.description.links[link].name);
      }
      if (outcome && !outcome->mld && target.ld > 0 &&
          system.description.links[link].usp.kind == Description::Kind::kDevice) {
        return fmt::format("the link {} did not negotiate MLD, so {} is not there",
                           system.description.links[link].name, name_of(system.description, target));
      }
    }
  }
  return std::nullopt;
}

}  // namespace flitlab::fabric
