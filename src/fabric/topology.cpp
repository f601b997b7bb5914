#include "fabric/topology.h"

#include <algorithm>
#include <set>

#include "base/assert.h"
#include "switch/io/router.h"

namespace flitlab::fabric {
namespace {

using Kind = Description::Kind;

}  // namespace

Topology::Topology(const Description& description)
    : description_{&description},
      device_links_(description.devices.size()),
      upstream_links_(description.switches.size()),
      downstream_links_(description.switches.size()),
      specs_(description.switches.size()) {
  for (std::size_t link = 0; link < description.links.size(); ++link) {
    const Description::End& dsp = description.links[link].dsp;
    const Description::End& usp = description.links[link].usp;
    if (usp.kind == Kind::kDevice) device_links_[usp.part] = link;
    if (usp.kind == Kind::kSwitch) upstream_links_[usp.part].push_back(link);
    if (dsp.kind == Kind::kSwitch) downstream_links_[dsp.part].push_back(link);
    if (dsp.kind == Kind::kHost) owners_[{link, 0}] = dsp.part;
    if (dsp.kind == Kind::kHost && usp.kind == Kind::kSwitch) entrances_[{usp.part, dsp.part}] = link;
  }
  for (std::vector<std::size_t>& links : downstream_links_) {
    std::ranges::sort(links, {}, [&](std::size_t link) { return description.links[link].dsp.port; });
  }
}

Topology Topology::of(const Description& description) {
  Topology topology{description};
  const auto bind_all = [&](std::size_t host, const std::vector<Target>& targets) {
    for (const Target target : targets)
      ensure(topology.bind(host, target).has_value(), "a target can be bound");
  };
  for (std::size_t host = 0; host < description.hosts.size(); ++host)
    bind_all(host, description.hosts[host].binds);
  for (const Description::Region& region : description.regions) {
    if (!region.hot_add) bind_all(region.host, region.targets);
  }
  for (const Description::Region& region : description.regions) {
    for (const Target target : region.targets)
      ensure(!region.hot_add || topology.expect(region.host, target).has_value(),
             "a target can be hot-added");
  }
  ensure(topology.finish().has_value(), "a virtual switch has room for its vPPBs");
  return topology;
}

/// Looks upward from a link for a way to the host, whose links go into `way`.
bool Topology::reach(std::size_t host, Slot slot, std::vector<bool>& tried, bool heed_owners,
                     std::vector<Slot>& way) const {
  const Description::End& above = description_->links[slot.first].dsp;
  const auto owner = owners_.find(slot);
  if (heed_owners && owner != owners_.end() && owner->second != host) return false;
  bool found = above.kind == Kind::kHost && above.part == host;
  if (above.kind == Kind::kSwitch && !tried[above.part]) {
    tried[above.part] = true;
    const auto entrance = entrances_.find({above.part, host});
    found = std::ranges::any_of(upstream_links_[above.part], [&](std::size_t link) {
      return (entrance == entrances_.end() || entrance->second == link) &&
             reach(host, {link, 0}, tried, heed_owners, way);
    });
  }
  if (found) way.push_back(slot);
  return found;
}

Expected<> Topology::bind(std::size_t host, Target target) {
  if (target.ld > 0 && description_->links[slot_of(target).first].dsp.kind == Kind::kHost) {
    return fail({}, "'{}' hangs directly on a host, which sees only logical device 0: an MLD needs a switch",
                name_of(*description_, target));
  }
  return way_to(host, target, /*shared=*/false).map([&](const std::vector<Slot>& way) { take(host, way); });
}

Expected<> Topology::expect(std::size_t host, Target target) {
  const std::string name = name_of(*description_, target);
  if (description_->links[slot_of(target).first].dsp.kind == Kind::kHost)
    return fail({}, "'{}' hangs directly on a host, and only a switch can hot-add it", name);
  if (host_of(target) == host)
    return fail({}, "'{}' is bound to the host '{}' from the start", name, description_->hosts[host].name);
  return way_to(host, target, /*shared=*/true).map([&](const std::vector<Slot>& way) {
    take(host, std::span{way}.first(way.size() - 1));
    expected_.emplace(slot_of(target), host);
  });
}

/// From the host down. A target that is `shared` may be another host's, and the links above it may not.
Expected<std::vector<Topology::Slot>> Topology::way_to(std::size_t host, Target target, bool shared) const {
  constexpr unsigned kNobodys = ~0U;
  const std::string name = name_of(*description_, target);
  const Slot slot{slot_of(target).first, shared ? kNobodys : target.ld};
  std::vector<Slot> way;
  const auto search = [&](bool heed_owners) {
    std::vector<bool> tried(specs_.size());
    return reach(host, slot, tried, heed_owners, way);
  };
  if (!search(true)) {
    if (!search(false))
      return fail({}, "'{}' does not lie under the host '{}'", name, description_->hosts[host].name);
    const Slot taken =
        *std::ranges::find_if(way, [&](Slot on) { return owners_.contains(on) && owners_.at(on) != host; });
    const std::string& rival = description_->hosts[owners_.at(taken)].name;
    if (taken == slot)
      return fail({}, "'{}' is bound to the host '{}' already{}", name, rival,
                  logical_devices(slot.first) ? "" : "; to share a device, give it logical_devices");
    return fail({},
                "the link '{}' on the way to '{}' is bound to the host '{}' already; two switches need a "
                "link between them for each host",
                description_->links[taken.first].name, name, rival);
  }
  return way;
}

void Topology::take(std::size_t host, std::span<const Slot> way) {
  for (const Slot& on : way) {
    owners_[on] = host;
    const Description::End& below = description_->links[on.first].usp;
    if (below.kind == Kind::kSwitch) entrances_[{below.part, host}] = on.first;
  }
}

std::optional<unsigned> Topology::logical_devices(std::size_t link) const {
  const Description::End& below = description_->links[link].usp;
  return below.kind == Kind::kDevice ? description_->devices[below.part].config.logical_devices
                                     : std::nullopt;
}

void Topology::bind_the_rest(std::size_t sw, std::size_t host) {
  if (upstream_links_[sw].size() != 1) return;
  for (const std::size_t link : downstream_links_[sw]) {
    const Description::End& below = description_->links[link].usp;
    if (logical_devices(link) || owners_.contains({link, 0}) || expected_.contains({{link, 0}, host}))
      continue;
    if (below.kind == Kind::kSwitch && !entrances_.try_emplace({below.part, host}, link).second) continue;
    owners_[{link, 0}] = host;
    if (below.kind == Kind::kSwitch) bind_the_rest(below.part, host);
  }
}

Expected<> Topology::finish() {
  for (const auto& [entered, link] : std::map{entrances_}) bind_the_rest(entered.first, entered.second);
  for (std::size_t sw = 0; sw < specs_.size(); ++sw) {
    if (auto done = describe_switch(sw); !done) return done;
  }
  return {};
}

std::vector<Topology::Slot> Topology::slots_of(std::size_t sw, std::size_t host) const {
  std::vector<Slot> slots;
  for (const std::size_t link : downstream_links_[sw]) {
    for (auto on = owners_.lower_bound({link, 0}); on != owners_.end() && on->first.first == link; ++on) {
      if (on->second == host) slots.push_back(on->first);
    }
  }
  return slots;
}

Expected<> Topology::describe_switch(std::size_t sw) {
  for (const std::size_t upstream : upstream_links_[sw]) {
    sw::VcsSpec& spec =
        specs_[sw].emplace_back(sw::VcsSpec{.upstream = description_->links[upstream].usp.port});
    const auto owner = owners_.find({upstream, 0});
    if (owner == owners_.end()) continue;
    spec.host = description_->hosts[owner->second].name;
    spec.tenant = description_->hosts[owner->second].tenant;
    if (auto done = add_vppbs(sw, owner->second, spec); !done) return done;
  }
  return {};
}

/// A vPPB shows the number of its port. Where that is taken, or it has none, it takes one that no port has.
Expected<> Topology::add_vppbs(std::size_t sw, std::size_t host, sw::VcsSpec& spec) {
  const std::vector<Description::Link>& links = description_->links;
  const Description::Switch& described = description_->switches[sw];
  const std::vector<Slot> slots = slots_of(sw, host);
  std::vector<Slot> awaited;
  for (const auto& [slot, by] : expected_) {
    if (by == host && links[slot.first].dsp.part == sw) awaited.push_back(slot);
  }
  const std::size_t unbound = std::max<std::size_t>(described.config.spare_vppbs, awaited.size());
  if (slots.size() + unbound > sw::IoRouter::kMaxDownstreamPorts) {
    return fail(described.name, "its virtual switch for '{}' needs {} vPPBs, and the most is {}", spec.host,
                slots.size() + unbound, sw::IoRouter::kMaxDownstreamPorts);
  }
  std::set<unsigned> taken{spec.upstream};
  for (const Slot& slot : slots) taken.insert(links[slot.first].dsp.port);
  unsigned spare = 0;
  const auto next_spare = [&] {
    while (taken.contains(spare)) ++spare;
    return spare++;
  };
  for (const auto& [link, ld] : slots) {
    const unsigned port = links[link].dsp.port;
    const unsigned number = spec.vppbs.empty() || spec.vppbs.back().port != port ? port : next_spare();
    vppbs_[{{link, ld}, host}] = {spec.vppbs.size(), number};
    spec.vppbs.push_back({number, port, logical_devices(link) ? std::optional{ld} : std::nullopt});
  }
  for (std::size_t i = 0; i < unbound; ++i) {
    const unsigned number = next_spare();
    if (i < awaited.size()) vppbs_[{awaited[i], host}] = {spec.vppbs.size(), number};
    spec.vppbs.push_back({.number = number});
  }
  return {};
}

std::optional<std::size_t> Topology::vppb_for(std::size_t host, Target target) const {
  const auto found = vppbs_.find({slot_of(target), host});
  return found == vppbs_.end() ? std::nullopt : std::optional{found->second.id};
}

std::optional<std::size_t> Topology::host_of(Target target) const {
  const auto owner = owners_.find(slot_of(target));
  return owner == owners_.end() ? std::nullopt : std::optional{owner->second};
}

std::vector<std::size_t> Topology::links_to(Target target) const {
  return links_from(host_of(target).value(), target);
}

std::vector<std::size_t> Topology::links_from(std::size_t host, Target target) const {
  std::vector<std::size_t> links{device_links_[target.device]};
  while (description_->links[links.back()].dsp.kind != Kind::kHost) {
    links.push_back(entrances_.at({description_->links[links.back()].dsp.part, host}));
  }
  std::ranges::reverse(links);
  return links;
}

host::Path Topology::path_to(Target target) const { return path_from(host_of(target).value(), target); }

host::Path Topology::path_from(std::size_t host, Target target) const {
  const std::vector<std::size_t> links = links_from(host, target);
  host::Path path{description_->links[links.front()].dsp.port};
  for (const std::size_t link : std::span{links}.subspan(1))
    path.push_back(vppbs_.at({{link, link == links.back() ? target.ld : 0}, host}).number);
  return path;
}

std::pair<std::size_t, std::size_t> Topology::vcs_above(Target target) const {
  const std::size_t sw = description_->links[device_links_[target.device]].dsp.part;
  const auto entrance = std::ranges::find(upstream_links_[sw], entrances_.at({sw, host_of(target).value()}));
  return {sw, entrance - upstream_links_[sw].begin()};
}

std::vector<host::RegionRequest> Topology::region_requests(std::size_t host) const {
  const bool restored = std::ranges::any_of(description_->switches, [](const Description::Switch& sw) {
    return sw.config.mgmt.storage.saved.has_value();
  });
  std::vector<host::RegionRequest> requests;
  for (const Description::Region& region : description_->regions) {
    if (region.host != host) continue;
    requests.push_back({.name = region.name,
                        .ways = region.ways,
                        .granularity = region.granularity,
                        .xor_maps = region.xor_maps,
                        .translated = region.translated,
                        .may_be_absent = region.hot_add || restored});
    for (const Target target : region.targets) {
      requests.back().targets.push_back({path_from(host, target),
                                         description_->devices[target.device].config.share(),
                                         name_of(*description_, target), serial_of(target)});
    }
  }
  return requests;
}

const std::string& name_of(const Description& description, const Description::End& end) {
  if (end.kind == Kind::kHost) return description.hosts[end.part].name;
  return end.kind == Kind::kSwitch ? description.switches[end.part].name : description.devices[end.part].name;
}

std::string name_of(const Description& description, Description::Target target) {
  const Description::Device& device = description.devices[target.device];
  return device.config.logical_devices ? fmt::format("{}.{}", device.name, target.ld) : device.name;
}

}  // namespace flitlab::fabric
