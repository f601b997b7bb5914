#include <algorithm>
#include <map>
#include <numeric>

#include "base/ids.h"
#include "fabric/topology.h"
#include "formats/quantity.h"
#include "formats/scenario/resolve.h"
#include "host/region_plan.h"

namespace flitlab::formats::scenario {
namespace {

using Description = fabric::Description;

class RegionResolver {
 public:
  RegionResolver(const Draft& draft, const Directory& directory, Description& description)
      : draft_{draft}, directory_{directory}, description_{description} {}

  Expected<> resolve() {
    for (const auto& region : draft_.regions) {
      if (auto done = add_region(region); !done) return done;
    }
    for (const auto& [host, regions] : regions_of_host_) {
      if (auto done = plan(host, regions); !done) return done;
    }
    for (const auto& traffic : draft_.traffic) {
      if (auto done = add_traffic(traffic); !done) return done;
    }
    return {};
  }

 private:
  Expected<> add_region(const Named<Draft::Region>& named) {
    const Draft::Region& draft = named.value;
    const auto host = directory_.find(draft.host.name, *draft.host.node, Kind::kHost);
    if (!host) return tl::unexpected{host.error()};
    Description::Region region{
        .name = named.node->name, .host = directory_[host->first].index, .granularity = draft.granularity};
    for (const Reference& target : draft.targets) {
      if (auto done = add_targets(target, host->first, region); !done) return done;
    }
    region.ways = draft.ways.value_or(std::gcd(static_cast<unsigned>(region.targets.size()), 8U));
    regions_of_host_[region.host].push_back(description_.regions.size());
    description_.regions.push_back(std::move(region));
    return {};
  }

  Expected<> add_targets(const Reference& target, std::size_t host, Description::Region& region) {
    const auto group = directory_.find(target.name, *target.node, Kind::kDevice);
    if (!group) return tl::unexpected{group.error()};
    for (std::size_t part = group->first; part < group->first + group->size; ++part) {
      const std::string& name = directory_[part].name;
      if (const std::size_t root = directory_.root_of(part); root != host) {
        return target.node->refuse("'{}' lies under the host '{}', not '{}'", name, directory_[root].name,
                                   directory_[host].name);
      }
      if (const auto [owner, fresh] = owners_.try_emplace(part, region.name); !fresh) {
        return target.node->refuse("'{}' is a target of the region '{}' already", name, owner->second);
      }
      region.targets.push_back(directory_[part].index);
    }
    return {};
  }

  /// Plans as the host will, so that a region it cannot set up is refused before the run.
  Expected<> plan(std::size_t host, const std::vector<std::size_t>& regions) {
    auto plans = host::plan_regions(fabric::region_requests(description_, host));
    if (!plans) {
      const Node& table = *draft_.regions[region_named(plans.error().where)].node;
      return fail(table.at("ways").where, "{} cannot be set up: {}", table.path, plans.error().cause);
    }
    for (std::size_t i = 0; i < regions.size(); ++i) plans_[regions[i]] = std::move((*plans)[i]);
    return {};
  }

  /// The number of regions, if there is none of that name.
  [[nodiscard]] std::size_t region_named(const std::string& name) const {
    const auto& regions = description_.regions;
    return static_cast<std::size_t>(std::ranges::find(regions, name, &Description::Region::name) -
                                    regions.begin());
  }

  Expected<> add_traffic(const Named<Draft::Traffic>& named) {
    const auto& [reference, config] = named.value;
    const Node& table = *named.node;
    const std::size_t region = region_named(reference.name);
    if (region == description_.regions.size()) {
      std::vector<std::string> known;
      known.reserve(description_.regions.size());
      for (const auto& other : description_.regions) known.push_back(other.name);
      return reference.node->refuse("there is no region named '{}'; {}", reference.name,
                                    suggestion(reference.name, known));
    }
    if (config.reads == 0 && config.writes == 0)
      return table.at("reads").refuse("`reads` and `writes` are both zero");
    description_.traffic.push_back({.name = table.name, .region = region, .config = config});
    return take_tags(table, description_.regions[region].host, config.outstanding)
        .and_then([&] { return check_footprint(table, config, plans_[region]); })
        .and_then([&] { return check_duration(table, config); });
  }

  Expected<> take_tags(const Node& table, std::size_t host, unsigned outstanding) {
    const unsigned taken = tags_[host] += outstanding;
    if (taken <= host::kMaxOutstanding) return {};
    return table.at("outstanding")
        .refuse("the sources of '{}' have {} requests outstanding together, and a host has {} tags",
                description_.hosts[host].name, taken, host::kMaxOutstanding);
  }

  static Expected<> check_footprint(const Node& table, const host::TrafficConfig& config,
                                    const host::RegionPlan& plan) {
    if (!config.footprint) return {};
    const std::size_t sets = plan.sets.size();
    const std::uint64_t most = sets * std::ranges::min(plan.sets, {}, &host::RegionPlan::Set::size).size;
    const Node& node = table.at("footprint");
    if (*config.footprint > most) {
      return node.refuse("{} is too large: {} {}", node.describe(),
                         sets == 1 ? "the region holds" : "spread evenly, the region's interleave sets hold",
                         format_bytes(most));
    }
    if (*config.footprint < sets * kLineBytes) {
      return node.refuse("{} is too small: each of the {} interleave sets needs a line of 64 bytes",
                         node.describe(), sets);
    }
    return {};
  }

  /// Simulated time ends after two and a half hours.
  static Expected<> check_duration(const Node& table, const host::TrafficConfig& config) {
    constexpr double kMostSeconds = 3600;
    const double seconds =
        config.offered ? static_cast<double>(config.requests * kLineBytes) / *config.offered : 0;
    if (seconds <= kMostSeconds) return {};
    return table.at("offered").refuse(
        "at this load the requests take {:.0f} s of simulated time, and the limit is {} s", seconds,
        kMostSeconds);
  }

  const Draft& draft_;
  const Directory& directory_;
  Description& description_;
  std::map<std::size_t, std::string> owners_;  // The region of each part that has one.
  std::map<std::size_t, std::vector<std::size_t>> regions_of_host_;
  std::map<std::size_t, host::RegionPlan> plans_;  // By region.
  std::map<std::size_t, unsigned> tags_;           // By host.
};

}  // namespace

Expected<> resolve_regions_and_traffic(const Draft& draft, const Directory& directory,
                                       Description& description) {
  return RegionResolver{draft, directory, description}.resolve();
}

}  // namespace flitlab::formats::scenario
