#include "host/region_plan.h"

#include <algorithm>
#include <bit>
#include <limits>
#include <set>
#include <tuple>
#include <utility>

#include "base/assert.h"
#include "regs/hdm_decoders.h"

namespace flitlab::host {
namespace {

using regs::Interleave;
using regs::kHdmUnit;

/// CXL.mem carries address bits 51:6.
constexpr std::uint64_t kAddressLimit = std::uint64_t{1} << 52U;

/// The targets of a set that lie behind one port.
struct Branch {
  unsigned port = 0;
  std::vector<Target> targets;
};

std::string decoder_name(const Path& path) {
  return path.empty() ? "the host" : "the switch at " + to_string(path);
}

/// Sorts `targets` by the port that they take at `at`. A decoder gives every way the same share.
Expected<std::vector<Branch>> split(std::span<const Target> targets, const Path& at) {
  std::vector<Branch> branches;
  for (const Target& target : targets) {
    ensure(target.path.size() > at.size(), "no target lies behind another");
    auto branch = std::ranges::find(branches, target.path[at.size()], &Branch::port);
    if (branch == branches.end()) branch = branches.insert(branch, {.port = target.path[at.size()]});
    branch->targets.push_back(target);
  }
  const Branch& first = branches.front();
  for (const Branch& other : branches) {
    if (other.targets.size() == first.targets.size()) continue;
    return fail({},
                "the targets of a set must be spread evenly, but {} has {} behind port {} ({}) and {} behind "
                "port {} ({})",
                decoder_name(at), first.targets.size(), first.port, first.targets.front().name,
                other.targets.size(), other.port, other.targets.front().name);
  }
  return branches;
}

std::vector<unsigned> ports_of(std::span<const Branch> branches) {
  std::vector<unsigned> ports(branches.size());
  std::ranges::transform(branches, ports.begin(), &Branch::port);
  return ports;
}

Path extended(Path path, unsigned port) {
  path.push_back(port);
  return path;
}

/// The interleave of one level. With one way its granularity means nothing.
Expected<Interleave> level(const Path& at, std::size_t ways, std::uint64_t granularity) {
  if (ways == 1) granularity = std::min<std::uint64_t>(granularity, Interleave::kMaxGranularity);
  if (const auto interleave = Interleave::of(static_cast<unsigned>(ways), granularity)) return *interleave;
  return fail(
      {},
      "each level interleaves on address bits of its own, so {} would need a granularity of {} bytes, "
      "and the most is {}: choose a smaller granularity",
      decoder_name(at), granularity, Interleave::kMaxGranularity);
}

/// Adds the decoders of the component at `at` and of all below it. `granularity` is that of the lowest
/// address bit that the levels above have left.
Expected<> plan_decoders(std::span<const Target> targets, const Path& at, std::uint64_t granularity,
                         Interleave whole, std::vector<RegionPlan::Decoder>& decoders) {
  if (targets.size() == 1 && targets.front().path == at) {
    decoders.push_back({.path = at, .interleave = whole});
    return {};
  }
  const auto branches = split(targets, at);
  if (!branches) return tl::unexpected{branches.error()};
  const std::size_t ways = branches->size();
  if (!std::has_single_bit(ways) || ways > regs::kMaxSwitchWays) {
    return fail({}, "{} would have to interleave {} ways, and a switch can do only 1, 2, 4 or 8",
                decoder_name(at), ways);
  }
  const auto interleave = level(at, ways, granularity);
  if (!interleave) return tl::unexpected{interleave.error()};

  for (const Branch& branch : *branches) {
    auto planned =
        plan_decoders(branch.targets, extended(at, branch.port), granularity * ways, whole, decoders);
    if (!planned) return planned;
  }
  decoders.push_back({.path = at, .interleave = *interleave, .ports = ports_of(*branches)});
  return {};
}

/// Everything about a set but its addresses. The host takes the lowest address bits, as Linux expects, unless
/// it divides by three, which takes all the bits above those of the switches (CXL 3.1 §9.13.1.1).
Expected<RegionPlan::Set> plan_interleave(std::span<const Target> targets, Interleave whole) {
  const auto branches = split(targets, {});
  if (!branches) return tl::unexpected{branches.error()};
  const std::uint64_t ways = branches->size();
  const std::uint64_t granularity = whole.granularity();
  const bool host_is_highest = ways % 3 == 0;

  RegionPlan::Set set{.root_ports = ports_of(*branches)};
  for (const Branch& branch : *branches) {
    const auto planned =
        plan_decoders(branch.targets, {branch.port}, host_is_highest ? granularity : granularity * ways,
                      whole, set.decoders);
    if (!planned) return tl::unexpected{planned.error()};
  }
  const auto window = level({}, ways, host_is_highest ? granularity * (whole.ways() / ways) : granularity);
  if (!window) return tl::unexpected{window.error()};
  set.window = *window;
  return set;
}

/// Each stripe must give every root port one share, so the maps must be independent in the bits that modulo
/// arithmetic would use, and have none below.
Expected<> check_xor_maps(std::span<const std::uint64_t> maps, Interleave window) {
  const auto bits = static_cast<unsigned>(std::countr_zero(window.ways()));
  if (maps.size() != bits) {
    return fail({}, "the host interleaves {} ways over its root ports, which takes {} XOR maps, not {}",
                window.ways(), bits, maps.size());
  }
  std::set<unsigned> reached;
  for (std::uint64_t chunk = 0; chunk < 1U << bits; ++chunk)
    reached.insert(window.xor_way(Hpa{chunk * window.granularity()}, maps));
  const bool too_low =
      std::ranges::any_of(maps, [&](std::uint64_t map) { return map % window.granularity() != 0; });
  if (!too_low && reached.size() == 1U << bits) return {};
  const auto first = static_cast<unsigned>(std::countr_zero(window.granularity()));
  return fail({},
              "its XOR maps would send two addresses to one place in a device: they need no bit below {}, "
              "and to be independent in bits {} to {}",
              first, first, first + bits - 1);
}

Expected<Interleave> check(const RegionRequest& request) {
  if (request.targets.empty()) return fail({}, "it has no targets");
  if (!Interleave::of(request.ways, Interleave::kMinGranularity)) {
    return fail({}, "{} ways cannot be interleaved: HDM decoders do 1, 2, 3, 4, 6, 8, 12 or 16",
                request.ways);
  }
  const auto interleave = Interleave::of(request.ways, request.granularity);
  if (!interleave) {
    return fail(
        {}, "a granularity of {} bytes cannot be interleaved: HDM decoders take a power of two from {} to {}",
        request.granularity, Interleave::kMinGranularity, Interleave::kMaxGranularity);
  }
  if (request.targets.size() % request.ways != 0) {
    return fail({}, "{} ways cannot be interleaved: the number of targets, {}, is not a multiple of {}",
                request.ways, request.targets.size(), request.ways);
  }
  std::set<Path> seen;
  for (const Target& target : request.targets) {
    if (!seen.insert(target.path).second) return fail({}, "{} is among its targets twice", target.name);
  }
  return *interleave;
}

}  // namespace

std::string to_string(const Path& path) {
  std::string text;
  for (const unsigned port : path)
    text += fmt::format("{} port {}", text.empty() ? "root" : ", switch", port);
  return text;
}

bool leads_to(const Path& port, const Path& path) {
  return port.size() <= path.size() && std::equal(port.begin(), port.end(), path.begin());
}

Expected<RegionPlan> RegionPlanner::add(const RegionRequest& request) {
  const auto interleave = check(request);
  if (!interleave) return fail(request.name, "{}", interleave.error().cause);

  RegionPlanner after = *this;
  RegionPlan plan;
  const std::size_t step = request.translated ? request.targets.size() : request.ways;
  for (std::size_t first = 0; first < request.targets.size(); first += step) {
    auto set = request.translated
                   ? after.add_translated(request)
                   : after.add_set(std::span{request.targets}.subspan(first, step), *interleave);
    if (!set) return fail(request.name, "{}", set.error().cause);
    if (!request.xor_maps.empty()) {
      if (auto sound = check_xor_maps(request.xor_maps, set->window); !sound)
        return fail(request.name, "{}", sound.error().cause);
      set->xor_maps = request.xor_maps;
    }
    plan.sets.push_back(std::move(*set));
  }
  *this = std::move(after);
  return plan;
}

Expected<RegionPlan::Set> RegionPlanner::add_set(std::span<const Target> targets, Interleave interleave) {
  auto set = plan_interleave(targets, interleave);
  if (!set) return set;
  const auto share = take_capacity(targets);
  if (!share) return tl::unexpected{share.error()};
  const auto base = take_decoders(*set).and_then([&] { return take_addresses(*share, interleave.ways()); });
  if (!base) return tl::unexpected{base.error()};
  set->base = *base;
  set->size = *share * interleave.ways();
  for (RegionPlan::Decoder& decoder : set->decoders)
    std::tie(decoder.base, decoder.size) = std::pair{set->base, set->size};
  return set;
}

/// Each device's decoder is the identity, and each switch above the one that translates has one way.
Expected<RegionPlan::Set> RegionPlanner::add_translated(const RegionRequest& request) {
  const auto parent = [](const Target& target) {
    return Path{target.path.begin(), std::prev(target.path.end())};
  };
  const Target& first = request.targets.front();
  const std::uint64_t size = (*request.translated + kHdmUnit - 1) / kHdmUnit * kHdmUnit;
  const auto base = take_addresses(size, 1);
  if (!base) return tl::unexpected{base.error()};

  RegionPlan::Set set{.base = *base, .size = *request.translated, .root_ports = {first.path.front()}};
  for (const Target& target : request.targets) {
    if (target.path.size() < 2 || parent(target) != parent(first)) {
      return fail({}, "MRDs are a switch's, so all its targets must hang on one switch, and {} does not",
                  target.name);
    }
    const auto share = take_capacity({&target, 1});
    if (!share) return tl::unexpected{share.error()};
    set.decoders.push_back({.path = target.path, .size = *share});
  }
  for (Path at = parent(first); at.size() > 1;) {
    const unsigned port = at.back();
    at.pop_back();
    set.decoders.push_back({.path = at, .ports = {port}, .base = *base, .size = size});
  }
  return take_decoders(set).map([&] { return set; });
}

Expected<> RegionPlanner::take_decoders(const RegionPlan::Set& set) {
  for (const RegionPlan::Decoder& decoder : set.decoders) {
    const bool device = decoder.ports.empty();
    const std::size_t most = device ? regs::kDeviceDecoders : regs::kSwitchDecoders;
    if (++decoders_used_[decoder.path] <= most) continue;
    return fail({},
                "each interleave set takes an HDM decoder, and the {} at {} has only {}: use more ways, or "
                "fewer targets",
                device ? "device" : "switch", to_string(decoder.path), most);
  }
  return {};
}

/// The host counts ways from address 0 and a device from the base, so the base must start a round.
Expected<Hpa> RegionPlanner::take_addresses(std::uint64_t share, unsigned ways) {
  const std::uint64_t alignment = kHdmUnit * ways;
  const std::uint64_t base = (next_address_ + alignment - 1) / alignment * alignment;
  if (base > kAddressLimit || share > (kAddressLimit - base) / ways)
    return fail({}, "it does not fit the 52 address bits of CXL.mem");
  next_address_ = base + share * ways;
  return Hpa{base};
}

Expected<std::uint64_t> RegionPlanner::take_capacity(std::span<const Target> targets) {
  std::uint64_t share = std::numeric_limits<std::uint64_t>::max();
  for (const Target& target : targets) {
    const std::uint64_t used = capacity_used_[target.path];
    if (target.capacity < used + kHdmUnit) {
      return fail({}, "{} has {}", target.name,
                  used == 0 ? "less than the 256 MiB that an HDM decoder maps"
                            : "no capacity left: an earlier region took it all");
    }
    share = std::min(share, (target.capacity - used) / kHdmUnit * kHdmUnit);
  }
  for (const Target& target : targets) capacity_used_[target.path] += share;
  return share;
}

Expected<RegionPlan> plan_again(const RegionRequest& request, const RegionPlan& earlier) {
  for (std::size_t i = 0; i < request.targets.size(); ++i) {
    const Target& target = request.targets[i];
    const std::uint64_t share = request.translated ? earlier.sets.front().decoders[i].size
                                                   : earlier.sets[i / request.ways].size / request.ways;
    if (target.capacity >= share) continue;
    return fail(request.name, "{} has {} MiB, and no longer fills its {} MiB of the region's window",
                target.name, target.capacity >> 20U, share >> 20U);
  }
  Expected<RegionPlan> plan = RegionPlanner{}.add(request);
  if (!plan) return plan;
  for (std::size_t i = 0; i < plan->sets.size(); ++i) {
    RegionPlan::Set& set = plan->sets[i];
    const RegionPlan::Set& window = earlier.sets[i];
    if (set.root_ports != window.root_ports)
      return fail(request.name, "its targets are no longer behind the root ports of its window");
    std::tie(set.base, set.size) = std::pair{window.base, window.size};
    for (RegionPlan::Decoder& decoder : set.decoders) {
      if (!request.translated) decoder.size = set.size;
      if (!request.translated || !decoder.ports.empty()) decoder.base = set.base;
    }
  }
  return plan;
}

Expected<std::vector<RegionPlan>> plan_regions(std::span<const RegionRequest> requests) {
  RegionPlanner planner;
  std::vector<RegionPlan> plans;
  for (const RegionRequest& request : requests) {
    auto plan = planner.add(request);
    if (!plan) return tl::unexpected{plan.error()};
    plans.push_back(std::move(*plan));
  }
  return plans;
}

}  // namespace flitlab::host
