#include <algorithm>
#include <array>
#include <charconv>
#include <map>
#include <memory>
#include <numeric>

#include "formats/scenario/resolve.h"

namespace flitlab::formats::scenario {
namespace {

using Description = fabric::Description;
using Target = Description::Target;

/// A key that would have no effect is a mistake.
Expected<> check_keys_fit_map(const Named<Draft::Region>& region) {
  const bool by_mrds = region.value.by_mrds;
  for (const char* key :
       by_mrds ? std::array{"ways", "granularity", "xor_maps"} : std::array{"size", "mrd_size", "mrds"}) {
    if (const Node* node = region.node->find(key))
      return node->refuse(R"(this needs map = "{}")", by_mrds ? "hdm" : "mrd");
  }
  if (by_mrds && region.value.hot_add) {
    return region.node->at("hot_add").refuse(
        R"(an MRD names a vPPB, and a hot-added target may come at any; this needs map = "hdm")");
  }
  return {};
}

class RegionResolver {
 public:
  RegionResolver(const Draft& draft, const Directory& directory, Description& description,
                 fabric::Topology& topology)
      : draft_{draft},
        directory_{directory},
        description_{description},
        topology_{topology},
        plans_(draft.regions.size()) {}

  Expected<std::vector<host::RegionPlan>> resolve() {
    Expected<> done;
    for (std::size_t host = 0; done && host < draft_.hosts.size(); ++host) done = add_binds(host);
    for (std::size_t i = 0; done && i < draft_.regions.size(); ++i) done = add_region(draft_.regions[i]);
    for (std::size_t i = 0; done && i < draft_.regions.size(); ++i) done = expect_targets(i);
    if (done) done = finish_topology();
    for (auto entry = regions_of_host_.begin(); done && entry != regions_of_host_.end(); ++entry)
      done = plan(entry->first, entry->second);
    return done.map([this] { return std::move(plans_); });
  }

 private:
  Expected<std::vector<Target>> bind(const Reference& reference, std::size_t host) {
    return find_targets(reference, directory_, description_)
        .and_then([&](const std::vector<Target>& targets) -> Expected<std::vector<Target>> {
          for (const Target target : targets) {
            if (const Expected<> bound = topology_.bind(host, target); !bound)
              return reference.node->refuse("{}", bound.error().cause);
          }
          return targets;
        });
  }

  Expected<> add_binds(std::size_t host) {
    for (const Reference& reference : draft_.hosts[host].value.binds) {
      const auto targets = bind(reference, host);
      if (!targets) return tl::unexpected{targets.error()};
      std::ranges::copy(*targets, std::back_inserter(description_.hosts[host].binds));
    }
    return {};
  }

  Expected<> add_region(const Named<Draft::Region>& named) {
    const Draft::Region& draft = named.value;
    const auto host = directory_.find(draft.host.name, *draft.host.node, Kind::kHost);
    if (!host) return tl::unexpected{host.error()};
    Description::Region region{.name = named.node->name,
                               .host = directory_[host->first].index,
                               .granularity = draft.granularity,
                               .xor_maps = draft.xor_maps,
                               .hot_add = draft.hot_add};
    Expected<> done = check_keys_fit_map(named);
    for (auto target = draft.targets.begin(); done && target != draft.targets.end(); ++target)
      done = add_targets(*target, region);
    if (done && draft.by_mrds) done = resolve_mrds(named, directory_, description_, region);
    if (!done) return done;
    if (mrds_ += region.mrds.size(); mrds_ > sw::MrdTable::kMaxSize) {
      return named.node->refuse("the regions have more than the limit of {} MRDs together",
                                sw::MrdTable::kMaxSize);
    }
    if (!draft.by_mrds)
      region.ways = draft.ways.value_or(std::gcd(static_cast<unsigned>(region.targets.size()), 8U));
    regions_of_host_[region.host].push_back(description_.regions.size());
    description_.regions.push_back(std::move(region));
    return {};
  }

  Expected<> add_targets(const Reference& reference, Description::Region& region) {
    const auto targets =
        region.hot_add ? find_targets(reference, directory_, description_) : bind(reference, region.host);
    if (!targets) return tl::unexpected{targets.error()};
    for (const Target target : *targets) {
      const std::string name = name_of(description_, target);
      if (!description_.devices[target.device].config.has_memory())
        return reference.node->refuse("'{}' is a Type 1 device, which has no memory", name);
      if (region.hot_add && description_.devices[target.device].config.has_cache())
        return reference.node->refuse(
            "'{}' is a Type 2 device, and only a Type 3 device can be hot-added to a region", name);
      if (const auto [owner, fresh] = owners_.try_emplace({region.host, target}, region.name); !fresh) {
        return reference.node->refuse("'{}' is a target of the region '{}' already", name, owner->second);
      }
      region.targets.push_back(target);
    }
    return {};
  }

  Expected<> expect_targets(std::size_t index) {
    const Description::Region& region = description_.regions[index];
    if (!region.hot_add) return {};
    for (const Target target : region.targets) {
      if (const Expected<> done = topology_.expect(region.host, target); !done)
        return draft_.regions[index].node->at("targets").refuse("{}", done.error().cause);
    }
    return {};
  }

  Expected<> finish_topology() {
    const Expected<> done = topology_.finish();
    if (done) return {};
    const auto named =
        std::ranges::find(draft_.switches, done.error().where, [](const auto& sw) { return sw.node->name; });
    return named->node->refuse("{}", done.error().cause);
  }

  /// Plans as the host will, so that a region it cannot set up is refused before the run.
  Expected<> plan(std::size_t host, const std::vector<std::size_t>& regions) {
    auto plans = host::plan_regions(topology_.region_requests(host));
    if (!plans) {
      const Node& table = *std::ranges::find(draft_.regions, plans.error().where, [](const auto& region) {
                             return region.node->name;
                           })->node;
      return fail(table.at("ways").where, "{} cannot be set up: {}", table.path, plans.error().cause);
    }
    for (std::size_t i = 0; i < regions.size(); ++i) plans_[regions[i]] = std::move((*plans)[i]);
    return {};
  }

  const Draft& draft_;
  const Directory& directory_;
  Description& description_;
  fabric::Topology& topology_;
  std::map<std::pair<std::size_t, Target>, std::string> owners_;  // A host and a target give a region.
  std::map<std::size_t, std::vector<std::size_t>> regions_of_host_;
  std::size_t mrds_ = 0;
  std::vector<host::RegionPlan> plans_;
};

}  // namespace

Expected<std::vector<Target>> find_targets(const Reference& reference, const Directory& directory,
                                           const Description& description) {
  const std::string_view text = reference.name;
  const std::size_t dot = text.find('.');
  const auto group = directory.find(text.substr(0, dot), *reference.node, Kind::kDevice);
  if (!group) return tl::unexpected{group.error()};
  const std::size_t first = directory[group->first].index;
  const std::optional<unsigned> count = description.devices[first].config.logical_devices;

  unsigned from = 0;
  unsigned to = count.value_or(1);
  if (dot != std::string_view::npos) {
    if (!count)
      return reference.node->refuse("'{}' has no logical devices; give it logical_devices",
                                    text.substr(0, dot));
    const char* const end = std::to_address(text.end());
    const auto [rest, error] = std::from_chars(std::to_address(text.substr(dot + 1).begin()), end, from);
    if (error != std::errc{} || rest != end || from >= *count) {
      return reference.node->refuse("expected a logical device from 0 to {} after the dot of {}", *count - 1,
                                    reference.node->describe());
    }
    to = from + 1;
  }
  std::vector<Target> targets;
  for (std::size_t device = first; device < first + group->size; ++device) {
    for (unsigned ld = from; ld < to; ++ld) targets.push_back({device, ld});
  }
  return targets;
}

Expected<std::vector<host::RegionPlan>> resolve_regions(const Draft& draft, const Directory& directory,
                                                        Description& description,
                                                        fabric::Topology& topology) {
  return RegionResolver{draft, directory, description, topology}.resolve();
}

}  // namespace flitlab::formats::scenario
