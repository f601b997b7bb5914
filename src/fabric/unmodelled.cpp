#include "fabric/unmodelled.h"

#include <fmt/core.h>

#include "fabric/topology.h"

namespace flitlab::fabric {

std::optional<std::string> unmodelled_link(const System& system, const Description::Region& region) {
  for (const std::size_t target : region.targets) {
    for (const std::size_t link : links_to(system.description, target)) {
      const std::optional<phy::Outcome> outcome = system.links[link].dsp->phy().outcome();
      if (!outcome || outcome->flit == phy::FlitFormat::k68) continue;
      const std::string& name = system.description.links[link].name;
      // A PBR link's own `why` tells the rest.
      if (outcome->flit == phy::FlitFormat::kPbr) return fmt::format("it lies behind the PBR link {}", name);
      return fmt::format(
          R"(link {} trained in Flit Mode, and 256B flits carry no traffic yet; use flit = "68b")", name);
    }
  }
  return std::nullopt;
}

}  // namespace flitlab::fabric
