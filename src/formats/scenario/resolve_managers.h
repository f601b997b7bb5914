#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <utility>
#include <vector>

#include "formats/scenario/resolve.h"

namespace flitlab::formats::scenario {

/// For a description that is whole but for its managers.
Expected<> resolve_managers(const Draft& draft, const Directory& directory, const fabric::Topology& topology,
                            fabric::Description& description);

/// What a scenario's names are in a switch's commands. An Error blames the name.
class FabricIds {
 public:
  /// A device, as its switch sees it.
  struct Place {
    fabric::Description::Target target;
    std::size_t sw = 0;
    std::uint8_t port = 0;
    bool mld = false;
    std::optional<std::uint8_t> ld;  ///< If one was named.
  };

  FabricIds(const Directory& directory, const fabric::Topology& topology,
            const fabric::Description& description)
      : directory_{directory}, topology_{topology}, description_{description} {}

  [[nodiscard]] Expected<std::size_t> index(const Reference& name, Kind kind) const;
  [[nodiscard]] Expected<Place> place(const Reference& device) const;
  /// To a switch's upstream port. None if the host has no virtual switch in it.
  [[nodiscard]] std::optional<host::Path> path(std::size_t host, std::size_t sw) const;
  [[nodiscard]] Expected<std::uint8_t> vcs(std::size_t host, std::size_t sw, const Node& user) const;
  /// The one that the device has for that host from the start, or else a spare one, which it then keeps.
  Expected<std::uint8_t> vppb(std::size_t host, const Place& place, const Node& user);
  /// With the index of its switch.
  [[nodiscard]] Expected<std::pair<std::size_t, fabric::ManagerConfig::Mrd>> mrd(
      const ManagerDraft::Mrd& draft, const Reference& region, bool remove, const Node& user) const;

 private:
  [[nodiscard]] std::optional<std::size_t> find_vcs(std::size_t host, std::size_t sw) const;
  /// Those that are unbound, and not kept for a region's target.
  [[nodiscard]] std::vector<std::size_t> spare_vppbs(std::size_t host, std::size_t sw) const;
  [[nodiscard]] const fabric::Description::End& port_above(fabric::Description::Target target) const;

  const Directory& directory_;
  const fabric::Topology& topology_;
  const fabric::Description& description_;
  /// By host and switch: the devices that have taken spare vPPBs, in turn.
  std::map<std::pair<std::size_t, std::size_t>, std::vector<fabric::Description::Target>> guests_;
};

}  // namespace flitlab::formats::scenario
