// What the keys of CXL.cache must meet together.

#include <algorithm>
#include <initializer_list>
#include <set>

#include "fabric/cache_traffic.h"
#include "formats/scenario/cache_keys.h"
#include "formats/scenario/directory.h"

namespace flitlab::formats::scenario {
namespace {

using fabric::Description;
using traffic::Protocol;

/// A key that would have no effect is a mistake.
Expected<> require(bool holds, const Node& table, std::initializer_list<std::string_view> keys,
                   std::string_view what) {
  for (const std::string_view key : keys) {
    if (const Node* node = table.find(key); node != nullptr && !holds)
      return node->refuse("this needs {}", what);
  }
  return {};
}

Expected<> check_sets(const Node& table, const coherence::CacheConfig& cache) {
  if (cache.size % (kLineBytes * cache.ways) == 0) return {};
  return table.at(table.find("cache_size") ? "cache_size" : "cache_ways")
      .refuse("{} bytes are no whole number of sets, each of {} lines of 64 bytes", cache.size, cache.ways);
}

Expected<> check_part(const Named<Draft::Host>& host) {
  const host::CacheConfig& config = host.value.config.cache;
  return check_sets(*host.node, config.cpu).and_then([&] {
    return require(config.tagged_writeback, *host.node, {"coherency_timeout"}, "tagged_writeback = true");
  });
}

Expected<> check_part(const Named<sw::Config>& named) {
  const sw::CacheConfig& config = named.value.cache;
  const Node& table = *named.node;
  const bool snoops = config.coherency == sw::Coherency::kSwitch;
  if (config.filter_entries % config.filter_ways != 0) {
    return table.at(table.find("filter_entries") ? "filter_entries" : "filter_ways")
        .refuse("{} entries are no whole number of sets of {} ways", config.filter_entries,
                config.filter_ways);
  }
  return require(snoops || config.protocol == sw::FilterProtocol::kMesi, table, {"filter_protocol"},
                 R"(coherency = "switch": an engine that only follows holds no line to own)")
      .and_then([&] {
        return require(snoops || config.bug == coherence::PlantedBug::kNone, table, {"planted_bug"},
                       R"(coherency = "switch")");
      })
      .and_then([&] {
        return require(!snoops || !config.tagged_writeback, table, {"tagged_writeback"},
                       R"(coherency = "host": the host pushes only to caches that it tracks itself)");
      })
      .and_then(
          [&] { return require(config.tagged_writeback, table, {"tag_skew"}, "tagged_writeback = true"); });
}

Expected<> check_part(const Named<Draft::Device>& device) {
  const device::Config& config = device.value.config;
  const Node& table = *device.node;
  return require(config.has_cache(), table,
                 {"cache_size", "cache_ways", "cache_latency", "clean_eviction", "tagged_writeback"},
                 "a cache: type = 1 or 2")
      .and_then([&] { return require(config.type == 2, table, {"bias"}, "type = 2"); })
      .and_then([&] {
        return require(config.cache.tagged_writeback, table, {"tag_window"}, "tagged_writeback = true");
      })
      .and_then([&] { return check_sets(table, config.cache); });
}

/// One source of CXL.cache traffic.
class SourceCheck {
 public:
  SourceCheck(const Description& description, const fabric::Topology& topology, const Node& table,
              const Description::Traffic& traffic)
      : description_{description}, topology_{topology}, table_{table}, traffic_{traffic} {}

  Expected<> run() {
    if (!traffic_.from)
      return table_.refuse("the key 'from' is missing; expected the name of a host or a device");
    from_ = *traffic_.from;
    const bool pushes = traffic_.cache.write_as == traffic::WriteAs::kPush;
    return check_cache(from_, "from")
        .and_then([&] {
          host_ = home_of(topology_, from_).value_or(0);
          return pushes ? check_push() : check_destination();
        })
        .and_then([&] {
          return require(pushes, table_, {"wrong_tag_at", "sequence_gap_at"}, R"(write_as = "push")");
        })
        .and_then([&] { return require(traffic_.config.reads > 0, table_, {"read_as"}, "reads"); })
        .and_then([&] {
          return require(traffic_.config.writes > 0, table_, {"write_as", "poison_every"}, "writes");
        })
        .and_then([&] { return traffic_.region ? check_region(*traffic_.region) : check_footprint(); })
        .and_then([&] { return check_limits(); });
  }

 private:
  [[nodiscard]] Expected<> check_cache(Description::Agent agent, std::string_view key) const {
    if (agent.kind == Kind::kHost) return {};
    const Description::Device& device = description_.devices[agent.part];
    if (!device.config.has_cache())
      return table_.at(key).refuse("'{}' is a Type 3 device, which has no cache; give it type = 1 or 2",
                                   device.name);
    if (home_of(topology_, agent)) return {};
    return table_.at(key).refuse("'{}' is bound to no host; list it in a host's `binds`", device.name);
  }

  [[nodiscard]] Expected<> check_destination() const {
    if (!traffic_.to) return {};
    if (traffic_.region) return table_.at("to").refuse("the requests go to `region` already");
    if (traffic_.to == Description::Agent{Kind::kHost, host_}) return {};
    return table_.at("to").refuse(
        "CXL.cache reaches the memory of '{}'; for that of a device, name its `region` in place of `to`",
        description_.hosts[host_].name);
  }

  [[nodiscard]] Expected<> check_push() const {
    const Node& node = table_.at("write_as");
    if (from_.kind != Kind::kHost || !traffic_.to || traffic_.to->kind != Kind::kDevice || traffic_.region)
      return node.refuse("a push goes `from` a host `to` a device, and has no `region`");
    if (traffic_.config.reads > 0) return node.refuse("a push is a write; set reads = 0 and writes = 1");
    const Description::Agent to = *traffic_.to;
    return check_cache(to, "to")
        .and_then([&] {
          return require(false, table_, {"flush_every", "poison_every"}, "loads and stores, not pushes");
        })
        .and_then([&] { return check_parties(to.part); });
  }

  [[nodiscard]] Expected<> check_parties(std::size_t device) const {
    const Description::Device& target = description_.devices[device];
    if (topology_.host_of({device}) != host_)
      return table_.at("to").refuse("'{}' belongs to another host", target.name);
    const std::vector<std::size_t> links = topology_.links_to({device});
    if (links.size() == 1)
      return table_.at("to").refuse("a Tag Bus starts at a switch, and '{}' is on none", target.name);
    std::string lacking = target.config.cache.tagged_writeback ? "" : target.name;
    for (const std::size_t link : links) {
      const Description::End& above = description_.links[link].dsp;
      const bool enabled = above.kind == Kind::kHost
                               ? description_.hosts[above.part].config.cache.tagged_writeback
                               : description_.switches[above.part].config.cache.tagged_writeback;
      if (!enabled) lacking = name_of(description_, above);
    }
    if (lacking.empty()) return {};
    return table_.at("write_as")
        .refuse("every party to a push needs tagged_writeback = true, and '{}' lacks it", lacking);
  }

  [[nodiscard]] Expected<> check_footprint() const {
    const std::uint64_t offset = traffic_.cache.offset;
    const std::uint64_t footprint = traffic_.config.footprint.value_or(kLineBytes);
    if (offset % kLineBytes != 0)
      return table_.at("footprint_offset").refuse("expected a multiple of 64 bytes");
    if (footprint >= kLineBytes && footprint <= host::kCoherentMemory - offset) return {};
    return table_.at("footprint")
        .refuse("it must hold a line of 64 bytes, and end within the host's 1GiB of memory");
  }

  [[nodiscard]] Expected<> check_region(std::size_t index) const {
    const Description::Region& region = description_.regions[index];
    const Node& node = table_.at("region");
    if (region.host != host_) return node.refuse("'{}' is a region of another host", region.name);
    for (const Description::Traffic& other : description_.traffic) {
      if (other.region != index || other.protocol == Protocol::kCache) continue;
      return node.refuse(
          R"(the traffic '{}' goes to this region past the home agent, and so would not be coherent with the caches; )"
          R"(give it protocol = "cache" and a `from`)",
          other.name);
    }
    for (const Description::Target target : region.targets) {
      if (auto done = check_type2(region, target.device); !done) return done;
    }
    return require(false, table_, {"footprint_offset"}, "the host's memory, not a region");
  }

  [[nodiscard]] Expected<> check_type2(const Description::Region& region, std::size_t device) const {
    const auto& [name, config] = description_.devices[device];
    if (!config.has_cache()) return {};
    const Node& node = table_.at("region");
    if (region.ways > 1 || region.translated)
      return node.refuse(
          R"(the memory of the Type 2 device '{}' is cached only with ways = 1 and map = "hdm")", name);
    for (const std::size_t link : topology_.links_to({device})) {
      const Description::End& above = description_.links[link].dsp;
      if (above.kind == Kind::kSwitch && description_.switches[above.part].config.mem.deadlines)
        return node.refuse("the `deadlines` of '{}' do not cover Type 2 flows", name_of(description_, above));
    }
    if (from_ != Description::Agent{Kind::kDevice, device} ||
        !is_behind_engine(description_, topology_, device))
      return {};
    return node.refuse(
        R"(behind coherency = "switch" the host cannot tell '{}' from the other caches, as the bias of its memory needs)",
        name);
  }

  [[nodiscard]] Expected<> check_limits() const {
    std::set<std::size_t> caches;
    unsigned tags = host::HomeMemory::kTags;
    for (const Description::Traffic& other : description_.traffic) {
      if (other.protocol == Protocol::kMem && other.region &&
          description_.regions[*other.region].host == host_)
        tags += other.config.outstanding;
      for (const auto& agent : {other.from, other.to}) {
        if (other.protocol == Protocol::kCache && agent && agent->kind == Kind::kDevice &&
            home_of(topology_, *agent) == host_)
          caches.insert(agent->part);
      }
    }
    const std::string& name = description_.hosts[host_].name;
    if (caches.size() >= coherence::kMaxAgents)
      return table_.refuse("'{}' has {} devices with such traffic, and the limit is {}", name, caches.size(),
                           coherence::kMaxAgents - 1);
    if (!traffic_.region || tags <= host::kMaxOutstanding) return {};
    return table_.at("region").refuse(
        "the home agent of '{}' needs {} CXL.mem tags, and its other sources leave fewer", name,
        host::HomeMemory::kTags);
  }

  const Description& description_;
  const fabric::Topology& topology_;
  const Node& table_;
  const Description::Traffic& traffic_;
  Description::Agent from_;
  std::size_t host_ = 0;
};

}  // namespace

Expected<> check_cache(const Draft& draft, const Description& description, const fabric::Topology& topology) {
  Expected<> done;
  const auto check_all = [&](const auto& parts) {
    for (auto part = parts.begin(); done && part != parts.end(); ++part) done = check_part(*part);
  };
  check_all(draft.hosts);
  check_all(draft.switches);
  check_all(draft.devices);
  for (std::size_t i = 0; done && i < description.traffic.size(); ++i) {
    if (description.traffic[i].protocol == Protocol::kCache)
      done = SourceCheck{description, topology, *draft.traffic[i].node, description.traffic[i]}.run();
  }
  return done;
}

}  // namespace flitlab::formats::scenario
