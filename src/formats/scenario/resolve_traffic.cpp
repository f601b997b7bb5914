#include <algorithm>
#include <map>

#include "formats/quantity.h"
#include "formats/scenario/cache_keys.h"
#include "formats/scenario/io_keys.h"
#include "formats/scenario/resolve.h"
#include "formats/scenario/workload_keys.h"
#include "host/requester.h"

namespace flitlab::formats::scenario {
namespace {

using Description = fabric::Description;
using traffic::Protocol;

Expected<> check_footprint(const Node& table, const traffic::Config& config, const host::RegionPlan& plan) {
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

Expected<> check_duration(const Node& table, const traffic::Config& config) {
  constexpr double kMostSeconds = 3600;
  const double seconds =
      config.offered ? static_cast<double>(config.requests * kLineBytes) / *config.offered : 0;
  if (seconds <= kMostSeconds) return {};
  return table.at("offered").refuse(
      "at this load the requests take {:.0f} s of simulated time, and the limit is {} s", seconds,
      kMostSeconds);
}

/// A key that would have no effect is a mistake.
Expected<> refuse_keys(const Node& table, std::span<const KeyDoc> keys, std::string_view protocol) {
  for (const KeyDoc& key : keys) {
    if (const Node* node = table.find(key.name))
      return node->refuse(R"(this needs protocol = "{}")", protocol);
  }
  return {};
}

class TrafficResolver {
 public:
  TrafficResolver(const Directory& directory, const std::vector<host::RegionPlan>& plans,
                  const std::string& scenario_file, Description& description)
      : directory_{directory}, plans_{plans}, scenario_file_{scenario_file}, description_{description} {}

  Expected<> add(const Named<Draft::Traffic>& named) {
    const Draft::Traffic& draft = named.value;
    const Node& table = *named.node;
    if (draft.config.reads == 0 && draft.config.writes == 0)
      return table.at("reads").refuse("`reads` and `writes` are both zero");
    for (const auto& [key, nth] : {std::pair{"wrong_tag_at", draft.cache.wrong_tag_at},
                                   {"sequence_gap_at", draft.cache.sequence_gap_at}}) {
      if (nth > draft.config.requests)
        return table.at(key).refuse("the source makes only {} requests", draft.config.requests);
    }
    Description::Traffic& traffic =
        description_.traffic.emplace_back(Description::Traffic{.name = table.name,
                                                               .config = draft.config,
                                                               .protocol = draft.protocol,
                                                               .io = draft.io,
                                                               .cache = draft.cache});
    return resolve_pattern(table, traffic)
        .and_then([&] { return find_region(draft.region, traffic.region); })
        .and_then([&] { return find_agent(draft.from, traffic.from); })
        .and_then([&] { return find_agent(draft.to, traffic.to); })
        .and_then([&] {
          return draft.protocol == Protocol::kIo ? Expected<>{} : refuse_keys(table, io_keys_, "io");
        })
        .and_then([&] {
          return draft.protocol == Protocol::kCache ? Expected<>{} : refuse_keys(table, cache_keys_, "cache");
        })
        .and_then([&] {
          return draft.protocol == Protocol::kMem ? check_mem(table, traffic)
                                                  : check_region_stays(table, traffic);
        })
        .and_then([&] {
          return traffic.region ? check_footprint(table, draft.config, plans_[*traffic.region])
                                : Expected<>{};
        })
        .and_then([&] { return resolve_trace(named, scenario_file_, plans_, traffic); })
        .and_then([&] { return check_duration(table, traffic.config); });
  }

 private:
  Expected<> find_region(const std::optional<Reference>& reference,
                         std::optional<std::size_t>& region) const {
    if (!reference) return {};
    std::vector<std::string> known;
    for (const Description::Region& other : description_.regions) {
      if (other.name == reference->name) region = known.size();
      known.push_back(other.name);
    }
    if (region) return {};
    return reference->node->refuse("there is no region named '{}'; {}", reference->name,
                                   suggestion(reference->name, known));
  }

  Expected<> find_agent(const std::optional<Reference>& reference,
                        std::optional<Description::Agent>& agent) const {
    if (!reference) return {};
    if (const auto host = directory_.find(reference->name, *reference->node, Kind::kHost)) {
      agent = {Kind::kHost, directory_[host->first].index};
      return {};
    }
    if (const auto any =
            directory_.find(reference->name.substr(0, reference->name.find('.')), *reference->node);
        !any)
      return tl::unexpected{any.error()};
    const auto targets = find_targets(*reference, directory_, description_);
    if (!targets) return tl::unexpected{targets.error()};
    if (targets->size() > 1)
      return reference->node->refuse("'{}' stands for {} parts; name one, such as '{}'", reference->name,
                                     targets->size(), name_of(description_, targets->front()));
    agent = {Kind::kDevice, targets->front().device, targets->front().ld};
    return {};
  }

  [[nodiscard]] Expected<> check_region_stays(const Node& table, const Description::Traffic& traffic) const {
    if (!traffic.region || !description_.regions[*traffic.region].hot_add) return {};
    return table.at("region").refuse(
        R"(only a source with protocol = "mem" can wait for a region with hot_add)");
  }

  Expected<> check_mem(const Node& table, const Description::Traffic& traffic) {
    if (!traffic.region) return table.refuse("the key 'region' is missing; expected the name of a region");
    if (traffic.from || traffic.to)
      return table.at(traffic.from ? "from" : "to")
          .refuse(
              R"(CXL.mem goes from a region's host to its targets; this needs protocol = "io" or "cache")");
    const std::size_t host = description_.regions[*traffic.region].host;
    const unsigned taken = tags_[host] += traffic.config.outstanding;
    if (taken <= host::kMaxOutstanding) return {};
    return table.at("outstanding")
        .refuse("the sources of '{}' have {} requests outstanding together, and a host has {} tags",
                description_.hosts[host].name, taken, host::kMaxOutstanding);
  }

  const Directory& directory_;
  const std::vector<host::RegionPlan>& plans_;
  const std::string& scenario_file_;
  Description& description_;
  std::vector<KeyDoc> io_keys_ = traffic_io_keys().docs();
  std::vector<KeyDoc> cache_keys_ = traffic_cache_keys().docs();
  std::map<std::size_t, unsigned> tags_;  // By host.
};

}  // namespace

Expected<> resolve_traffic(const Draft& draft, const Directory& directory,
                           const std::vector<host::RegionPlan>& plans, Description& description) {
  TrafficResolver resolver{directory, plans, draft.file, description};
  for (const Named<Draft::Traffic>& traffic : draft.traffic) {
    if (auto done = resolver.add(traffic); !done) return done;
  }
  return {};
}

}  // namespace flitlab::formats::scenario
