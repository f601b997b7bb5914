#include "formats/scenario/workload_keys.h"

#include <filesystem>
#include <initializer_list>
#include <limits>
#include <memory>

#include "formats/quantity.h"
#include "formats/scenario/stages.h"
#include "formats/workload/replay.h"

namespace flitlab::formats::scenario {
namespace {

Type<std::string> file_name() {
  return scalar<std::string>(
      "the name of a file",
      [](const Node& node) {
        const auto* text = node.as<std::string>();
        return text && !text->empty() ? std::optional{*text} : std::nullopt;
      },
      [](const std::string& name) { return name; });
}

Type<workload::Format> trace_format() {
  using enum workload::Format;
  return choice<workload::Format>({{"ramulator1", kRamulator1},
                                   {"ramulator2-loadstore", kLoadStore},
                                   {"ramulator2-simpleo3", kSimpleO3},
                                   {"dramsim3", kDramsim3},
                                   {"xerxes", kXerxes},
                                   {"lackey", kLackey},
                                   {"champsim", kChampSim},
                                   {"champsim-cloudsuite", kCloudSuite}});
}

/// A key that would have no effect is a mistake.
Expected<> refuse_any(const Node& table, std::initializer_list<const char*> keys, std::string_view why) {
  for (const char* key : keys) {
    if (const Node* node = table.find(key)) return node->refuse("{}", why);
  }
  return {};
}

Expected<> check_trace_keys(const Node& table, const Draft::Traffic& draft) {
  const workload::Options& options = draft.trace;
  if (draft.protocol != traffic::Protocol::kMem)
    return table.at("trace").refuse(R"(this needs protocol = "mem")");
  const std::uint64_t set = kLineBytes * options.cache_ways;
  if (options.cache.value_or(0) % set != 0) {
    return table.at("trace_cache")
        .refuse("expected a multiple of {}, which is one set of {} ways", format_bytes(set),
                options.cache_ways);
  }
  Expected<> done =
      refuse_any(table, {"pattern", "reads", "writes"}, "the trace decides this; leave the key out");
  if (done && options.cache.value_or(0) == 0)
    done = refuse_any(table, {"trace_cache_ways"}, "this needs trace_cache");
  if (done && options.tick > Duration{} && (draft.config.offered || draft.config.burst))
    done =
        refuse_any(table, {"offered", "burst"}, "the times of the trace set the pace, unless trace_tick = 0");
  return done;
}

std::uint64_t lines_in_footprint(const traffic::Config& config, const host::RegionPlan& plan) {
  std::uint64_t bytes = 0;
  for (const host::RegionPlan::Set& set : plan.sets) bytes += set.size;
  return config.footprint.value_or(bytes) / kLineBytes;
}

/// A name on the command line counts from where it was typed.
std::string path_of(const Node& name, const std::string& scenario_file) {
  const std::string& text = *name.as<std::string>();
  if (name.where.starts_with("--set ")) return text;
  return (std::filesystem::path{scenario_file}.parent_path() / text).string();
}

}  // namespace

std::vector<std::string> named_files(const Node& document) {
  std::vector<std::string> paths;
  const Node* const sources = document.find("traffic");
  if (sources == nullptr) return paths;
  for (const Node& source : sources->children) {
    const Node* const trace = source.find("trace");
    if (trace != nullptr && trace->as<std::string>() != nullptr)
      paths.push_back(path_of(*trace, document.where));
  }
  return paths;
}

Keys<workload::Options> trace_keys() {
  using C = workload::Options;
  return Keys<C>{}
      .add("trace", &C::file, optional(file_name(), "none"),
           "CXL.mem: a [trace](workloads.md#traces) to replay, plain or compressed, in place of the pattern "
           "and "
           "the mix. All of it, unless `requests` is given.")
      .add("trace_format", &C::format,
           optional(trace_format(), "told from the text, if that leaves no doubt"), "Whose trace it is.")
      .add("trace_tick", &C::tick,
           optional(duration({}, std::chrono::seconds{1}), "required if the trace gives cycles"),
           "The length of one of its cycles or instructions. 0: its times are ignored.")
      .add("trace_cache", &C::cache,
           optional(size(0, std::uint64_t{4} << 30U), "required for Lackey and ChampSim"),
           "Only the misses and write-backs of a cache of this size are replayed. 0: no cache.")
      .add("trace_cache_ways", &C::cache_ways, integer(1, 64), "Of that cache.");
}

Expected<> resolve_pattern(const Node& table, fabric::Description::Traffic& traffic) {
  using enum traffic::Pattern;
  traffic::Config& config = traffic.config;
  const std::uint64_t bytes = traffic.protocol == traffic::Protocol::kIo ? traffic.io.payload : kLineBytes;
  if (config.pattern == kStride && config.stride % bytes != 0)
    return table.at("stride").refuse("expected a multiple of the {} bytes of a request", bytes);
  if (config.pattern == kPointerChase) {
    if (config.writes > 0) return table.at("writes").refuse("a pointer chase only reads");
    if (!table.find("outstanding")) config.outstanding = 1;
  }
  Expected<> done;
  if (config.pattern != kStride) done = refuse_any(table, {"stride"}, R"(this needs pattern = "stride")");
  if (done && config.pattern != kZipf)
    done = refuse_any(table, {"zipf_exponent"}, R"(this needs pattern = "zipf")");
  return done;
}

Expected<> resolve_trace(const Named<Draft::Traffic>& named, const std::string& scenario_file,
                         std::span<const host::RegionPlan> plans, fabric::Description::Traffic& traffic) {
  const Node& table = *named.node;
  workload::Options options = named.value.trace;
  if (!options.file) {
    return refuse_any(table, {"trace_format", "trace_tick", "trace_cache", "trace_cache_ways"},
                      "this needs the key 'trace'");
  }
  if (auto sound = check_trace_keys(table, named.value); !sound) return sound;
  options.file = path_of(table.at("trace"), scenario_file);

  traffic::Config& config = traffic.config;
  const Node* const wanted = table.find("requests");
  auto found = workload::survey(options, wanted ? config.requests : std::numeric_limits<std::uint64_t>::max(),
                                lines_in_footprint(config, plans[*traffic.region]));
  if (!found) return tl::unexpected{found.error()};
  const std::uint64_t requests = found->reads + found->writes;
  if (wanted && requests < config.requests)
    return wanted->refuse("the trace makes only {} requests; leave the key out to replay them all", requests);
  config.requests = requests;
  config.reads = found->reads > 0 ? 1 : 0;
  config.writes = found->writes > 0 ? 1 : 0;
  config.trace = std::make_shared<const traffic::Trace>(std::move(found->trace));
  return {};
}

}  // namespace flitlab::formats::scenario
