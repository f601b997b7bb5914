#include "host/guest/address_map.h"

#include <algorithm>
#include <bit>
#include <iterator>

namespace flitlab::host {
namespace {

constexpr std::uint64_t kComponentRegisterBytes = 0x1'0000;
constexpr Range kBridgeRegisters{AddressMap::kEcam.base + AddressMap::kEcam.size, 16U << 20U};
constexpr Range kPlainBars{kBridgeRegisters.base + kBridgeRegisters.size,
                           AddressMap::kRegisters.size - AddressMap::kEcam.size - kBridgeRegisters.size};

/// The bridges have equal parts of a range.
Range part_of(Range whole, std::size_t index, std::size_t bridges) {
  const std::uint64_t size = whole.size / std::bit_ceil(bridges);
  return {whole.base + index * size, size};
}

/// Follows a set's decoders down to the device that holds its chunk number `position`.
std::uint64_t serial_at(const RegionRequest& region, const RegionPlan::Set& set, unsigned position) {
  const Hpa chunk{std::uint64_t{position} * region.granularity};
  Path path{set.root_ports[set.window.way(chunk)]};
  while (true) {
    const auto decoder = std::ranges::find(set.decoders, path, &RegionPlan::Decoder::path);
    if (decoder->ports.empty()) return std::ranges::find(region.targets, path, &Target::path)->serial;
    path.push_back(decoder->ports[decoder->interleave.way(chunk)]);
  }
}

AddressMap::Window window_for(const RegionRequest& region, const RegionPlan::Set& set,
                              std::span<const unsigned> root_ports, std::uint64_t lowest) {
  const std::uint64_t round = regs::kHdmUnit * set.window.ways();
  AddressMap::Window window{.region = region.name,
                            .range = {.base = Hpa{(lowest + round - 1) / round * round},
                                      .size = set.size,
                                      .interleave = set.window},
                            .xor_maps = set.xor_maps,
                            .granularity = region.granularity};
  for (const unsigned port : set.root_ports)
    window.targets.push_back(
        static_cast<std::size_t>(std::ranges::find(root_ports, port) - root_ports.begin()));
  for (unsigned position = 0; position < region.ways; ++position)
    window.serials.push_back(serial_at(region, set, position));
  return window;
}

}  // namespace

Expected<AddressMap> AddressMap::plan(std::span<const unsigned> root_ports,
                                      std::span<const RegionRequest> regions, Range memory) {
  const std::size_t count = root_ports.size();
  if (count == 0 || count > kMostBridges)
    return fail({}, "a guest needs 1 to {} root ports, and its host has {}", kMostBridges, count);
  AddressMap map;
  for (std::size_t i = 0; i < count; ++i) {
    map.bridges.push_back({.root_port = root_ports[i],
                           .ecam = part_of(kEcam, i, count),
                           .component_registers = {kBridgeRegisters.base + i * kComponentRegisterBytes,
                                                   kComponentRegisterBytes},
                           .bars = part_of(kPlainBars, i, count),
                           .prefetchable_bars = part_of(kPrefetchable, i, count)});
  }

  RegionPlanner planner;
  const std::uint64_t end = memory.base + memory.size;
  std::uint64_t next = memory.base;
  for (const RegionRequest& region : regions) {
    if (region.translated) continue;  // A guest knows only HDM decoders.
    const Expected<RegionPlan> planned = planner.add(region);
    if (!planned) return tl::unexpected{planned.error()};
    const std::uint64_t first = next;
    for (const RegionPlan::Set& set : planned->sets) {
      map.windows.push_back(window_for(region, set, root_ports, next));
      next = raw(map.windows.back().range.base) + set.size;
    }
    if (next > end) {
      return fail(region.name,
                  "it needs {} MiB, and only {} MiB are left of the guest's window for CXL memory",
                  (next - first) >> 20U, (end - first) >> 20U);
    }
  }

  const std::uint64_t spare = (end - next) / count / regs::kHdmUnit * regs::kHdmUnit;
  for (std::size_t i = 0; i < count && spare > 0; ++i)
    map.windows.push_back({.range = {.base = Hpa{next + i * spare}, .size = spare}, .targets = {i}});
  return map;
}

}  // namespace flitlab::host
