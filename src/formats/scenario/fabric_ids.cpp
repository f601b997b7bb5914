#include <algorithm>
#include <bit>

#include "formats/quantity.h"
#include "formats/scenario/resolve_managers.h"

namespace flitlab::formats::scenario {

Expected<std::size_t> FabricIds::index(const Reference& name, Kind kind) const {
  return directory_.find(name.name, *name.node, kind).map([this](const Directory::Group& group) {
    return directory_[group.first].index;
  });
}

Expected<FabricIds::Place> FabricIds::place(const Reference& device) const {
  const auto targets = find_targets(device, directory_, description_);
  if (!targets) return tl::unexpected{targets.error()};
  const fabric::Description::Target target = targets->front();
  if (targets->back().device != target.device)
    return device.node->refuse("'{}' stands for several devices; name one", device.name);
  const fabric::Description::End& above = port_above(target);
  if (above.kind != Kind::kSwitch) return device.node->refuse("'{}' does not hang on a switch", device.name);
  Place place{target, above.part, static_cast<std::uint8_t>(above.port),
              description_.devices[target.device].config.logical_devices.has_value()};
  if (device.name.find('.') != std::string::npos) place.ld = static_cast<std::uint8_t>(target.ld);
  return place;
}

std::optional<std::size_t> FabricIds::find_vcs(std::size_t host, std::size_t sw) const {
  const std::vector<sw::VcsSpec>& specs = topology_.virtual_switches(sw);
  const auto found = std::ranges::find(specs, description_.hosts[host].name, &sw::VcsSpec::host);
  if (found == specs.end()) return std::nullopt;
  return found - specs.begin();
}

std::optional<host::Path> FabricIds::path(std::size_t host, std::size_t sw) const {
  host::Path path;
  for (std::optional<std::size_t> vcs = find_vcs(host, sw); vcs;) {
    const unsigned upstream = topology_.virtual_switches(sw)[*vcs].upstream;
    const fabric::Description::End& above =
        std::ranges::find_if(description_.links, [&](const auto& link) {
          return link.usp.kind == Kind::kSwitch && link.usp.part == sw && link.usp.port == upstream;
        })->dsp;
    // A vPPB that is bound to a whole port shows that port's number.
    path.insert(path.begin(), above.port);
    if (above.kind == Kind::kHost) return path;
    sw = above.part;
    vcs = find_vcs(host, sw);
  }
  return std::nullopt;
}

Expected<std::uint8_t> FabricIds::vcs(std::size_t host, std::size_t sw, const Node& user) const {
  if (const auto found = find_vcs(host, sw)) return static_cast<std::uint8_t>(*found);
  return user.refuse("the switch '{}' has no virtual switch for the host '{}'",
                     description_.switches[sw].name, description_.hosts[host].name);
}

Expected<std::uint8_t> FabricIds::vppb(std::size_t host, const Place& place, const Node& user) {
  if (const auto own = topology_.vppb_for(host, place.target)) return static_cast<std::uint8_t>(*own);
  std::vector<fabric::Description::Target>& guests = guests_[{host, place.sw}];
  const auto turn = static_cast<std::size_t>(std::ranges::find(guests, place.target) - guests.begin());
  if (turn == guests.size()) guests.push_back(place.target);
  const std::vector<std::size_t> spare = spare_vppbs(host, place.sw);
  if (turn < spare.size()) return static_cast<std::uint8_t>(spare[turn]);
  return user.refuse("the host '{}' has no vPPB left for '{}'; give the switch '{}' more spare_vppbs",
                     description_.hosts[host].name, name_of(description_, place.target),
                     description_.switches[place.sw].name);
}

std::vector<std::size_t> FabricIds::spare_vppbs(std::size_t host, std::size_t sw) const {
  const sw::VcsSpec& spec = topology_.virtual_switches(sw)[find_vcs(host, sw).value()];
  std::vector<std::size_t> spare;
  for (std::size_t id = 0; id < spec.vppbs.size(); ++id) {
    if (!spec.vppbs[id].port) spare.push_back(id);
  }
  for (const fabric::Description::Region& region : description_.regions) {
    if (region.host != host || !region.hot_add) continue;
    for (const fabric::Description::Target target : region.targets) {
      if (port_above(target).part == sw) std::erase(spare, topology_.vppb_for(host, target));
    }
  }
  return spare;
}

const fabric::Description::End& FabricIds::port_above(fabric::Description::Target target) const {
  return std::ranges::find_if(description_.links,
                              [&](const fabric::Description::Link& link) {
                                return link.usp.kind == Kind::kDevice && link.usp.part == target.device;
                              })
      ->dsp;
}

Expected<std::pair<std::size_t, fabric::ManagerConfig::Mrd>> FabricIds::mrd(const ManagerDraft::Mrd& draft,
                                                                            const Reference& region,
                                                                            bool remove,
                                                                            const Node& user) const {
  using Described = fabric::Description;
  const auto found = std::ranges::find(description_.regions, region.name, &Described::Region::name);
  if (found == description_.regions.end() || !found->translated)
    return region.node->refuse(R"(there is no region named '{}' with map = "mrd")", region.name);
  const std::size_t sw = port_above(found->targets.front()).part;
  const std::size_t vcs = find_vcs(found->host, sw).value();
  fabric::ManagerConfig::Mrd mrd{.region = static_cast<std::size_t>(found - description_.regions.begin()),
                                 .eid = description_.switches[sw].config.eid,
                                 .entry = {.base = draft.offset, .vcs = static_cast<std::uint8_t>(vcs)}};
  const auto first = std::ranges::find(found->mrds, Hpa{draft.offset},
                                       [](const Described::Mrd& described) { return described.mrd.base; });
  const std::uint64_t size = draft.size.value_or(first == found->mrds.end() ? 0 : first->mrd.size());
  if (draft.offset + std::max<std::uint64_t>(size, 1) > *found->translated)
    return user.refuse("the MRD ends past the region's {}", format_bytes(*found->translated));
  if (remove) {
    mrd.entry.action = wire::cci::MrdEntry::Action::kRemove;
    return std::pair{sw, mrd};
  }
  if (size == 0) return user.refuse("the region starts with no MRD at this offset, so it needs a `size`");

  Described::Target target = found->targets.front();
  if (draft.target) {
    const auto named = find_targets(*draft.target, directory_, description_);
    if (!named) return tl::unexpected{named.error()};
    target = named->front();
    if (named->size() > 1 || std::ranges::count(found->targets, target) == 0)
      return draft.target->node->refuse("'{}' is not a single one of the region's targets",
                                        draft.target->name);
  }
  mrd.entry.target_base = draft.target_base.value_or(draft.offset);
  mrd.entry.exponent = static_cast<std::uint16_t>(std::countr_zero(size));
  mrd.entry.target = static_cast<std::uint16_t>(
      topology_.virtual_switches(sw)[vcs].vppbs[topology_.vppb_for(found->host, target).value()].number);
  mrd.entry.attributes = mgmt::client::mrd_attributes(draft.writable, draft.secure, draft.cacheable);
  if (const std::uint64_t share = description_.devices[target.device].config.share();
      mrd.entry.target_base + size > share)
    return user.refuse("the MRD ends past the {} of '{}'", format_bytes(share),
                       name_of(description_, target));
  return std::pair{sw, mrd};
}

}  // namespace flitlab::formats::scenario
