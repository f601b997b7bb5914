#include "host/cache/firmware.h"

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include "regs/cache_id.h"

// Each co_await stands in a statement of its own: g++ 12 mishandles temporaries in the expression around one.

namespace flitlab::host {
namespace {

namespace cxl = regs::cxl;
namespace decoder = regs::cache_decoder;
namespace route = regs::cache_route;

Path first(const Path& path, std::size_t links) {
  return {path.begin(), path.begin() + static_cast<std::ptrdiff_t>(links)};
}

/// Gives out CacheIDs and sets up the way to each cache (CXL 3.1 §9.15.4). Each root port is a host bridge,
/// with IDs of its own.
class CacheBuilder {
 public:
  CacheBuilder(RegisterBus& bus, const Hierarchy& hierarchy) : bus_{bus}, hierarchy_{hierarchy} {}

  Task<Expected<unsigned>> enable(Path path, bool has_memory);

 private:
  [[nodiscard]] Expected<> check_way(const Path& path) const;
  Task<bool> route_through(Path vppb, unsigned id, std::uint32_t control);
  Task<bool> set_bits(std::optional<MemoryAddress> block, cxl::Capability id, unsigned offset,
                      std::uint32_t bits);

  RegisterBus& bus_;
  const Hierarchy& hierarchy_;
  std::map<Path, unsigned> below_;  // The caches enabled so far behind each link.
};

Expected<> CacheBuilder::check_way(const Path& path) const {
  for (std::size_t links = 1; links <= path.size(); ++links) {
    const Path at = first(path, links);
    const Component& link = hierarchy_.at(at);
    const unsigned caches = below_.contains(at) ? below_.at(at) : 0;
    if (cxl::kCacheEnabled.get(link.flex_bus_status) == 0)
      return fail({}, "the link at {} trained without CXL.cache", to_string(at));
    if (links < path.size() && cxl::kVhEnabled.get(link.flex_bus_status) == 0)
      return fail({}, "the link at {} trained in CXL 1.1 mode, which allows no switch behind it",
                  to_string(at));
    if (caches > 0 && !link.flit_mode) {
      return fail(
          {},
          "the link at {} has 68B flits, which carry no CacheID, so only one cache can lie behind it, and "
          "another does; several need 256B flits on that link",
          to_string(at));
    }
    if (caches == route::kEntries)
      return fail({}, "the {} CacheIDs of {} are all taken", route::kEntries, to_string(at));
  }
  return {};
}

Task<Expected<unsigned>> CacheBuilder::enable(Path path, bool has_memory) {
  if (const Expected<> clear = check_way(path); !clear) co_return tl::unexpected{clear.error()};
  const unsigned at_host = below_[first(path, 1)]++;
  unsigned id = at_host;
  for (std::size_t links = 2; links <= path.size(); ++links) {
    const Path vppb = first(path, links);
    ++below_[vppb];
    const bool assigns = links == path.size() || !hierarchy_.at(vppb).flit_mode;
    std::uint32_t control =
        assigns ? decoder::kAssign.mask() | decoder::kLocalCacheId.of(id) : decoder::kForward.mask();
    if (has_memory && assigns) control |= decoder::kType2Present.mask() | decoder::kType2CacheId.of(id);
    const bool routed = co_await route_through(vppb, id, control);
    if (!routed) co_return fail({}, "the Cache ID registers for {} cannot be set", to_string(vppb));
    if (assigns) id = 0;
  }
  const ConfigAddress control =
      hierarchy_.at(path).function->dvsecs.at(cxl::Dvsec::kDevice) + cxl::kDeviceControl;
  const std::uint32_t before = co_await bus_.read(control);
  co_await bus_.write(control, before | cxl::kCacheEnable.mask(), /*byte_enables=*/0b0001);
  const std::uint32_t seen = co_await bus_.read(control);
  if (seen == RegisterBus::kAllOnes || cxl::kCacheEnable.get(seen) == 0)
    co_return fail({}, "Cache_Enable stays clear");
  co_return at_host;
}

Task<bool> CacheBuilder::route_through(Path vppb, unsigned id, std::uint32_t control) {
  const auto upstream = hierarchy_.at(first(vppb, vppb.size() - 1)).function->component_registers;
  const auto downstream = hierarchy_.at(vppb).port.component_registers;
  const std::uint32_t entry =
      route::entry_of(id).of(route::kValid.mask() | route::kPortNumber.of(vppb.back()));
  const bool routed =
      co_await set_bits(upstream, cxl::Capability::kCacheIdRouteTable, route::dword_of(id), entry);
  const bool decoded =
      co_await set_bits(downstream, cxl::Capability::kCacheIdDecoder, decoder::kControl, control);
  co_return (routed && decoded);
}

/// Finds the structure in the capability array, and reads back what it has written there.
Task<bool> CacheBuilder::set_bits(std::optional<MemoryAddress> block, cxl::Capability id, unsigned offset,
                                  std::uint32_t bits) {
  if (!block) co_return false;
  const MemoryAddress range = *block + cxl::kCacheMemRange;
  const std::uint32_t header = co_await bus_.read(range);
  const bool valid = cxl::kCapabilityId.get(header) == raw(cxl::Capability::kHeader);
  for (std::uint64_t index = 1; valid && index <= cxl::kArraySize.get(header); ++index) {
    const std::uint32_t entry = co_await bus_.read(range + 4 * index);
    if (cxl::kCapabilityId.get(entry) != raw(id)) continue;
    const MemoryAddress at = range + cxl::kCapabilityPointer.get(entry) + offset;
    const std::uint32_t before = co_await bus_.read(at);
    bus_.post(at, before | bits);
    const std::uint32_t seen = co_await bus_.read(at);
    co_return seen != RegisterBus::kAllOnes&& seen == (before | bits);
  }
  co_return false;
}

}  // namespace

Task<Caches> enable_caches(RegisterBus* bus, const Hierarchy* hierarchy) {
  Caches caches;
  CacheBuilder builder{*bus, *hierarchy};
  for (const auto& found : *hierarchy) {
    const std::optional<Function>& function = found.second.function;
    if (!function || !function->dvsecs.contains(cxl::Dvsec::kDevice)) continue;
    const ConfigAddress at = function->dvsecs.at(cxl::Dvsec::kDevice) + cxl::kDeviceCapability;
    const std::uint32_t capability = co_await bus->read(at);
    if (capability == RegisterBus::kAllOnes || cxl::kCacheCapable.get(capability) == 0) continue;
    Expected<unsigned> id = co_await builder.enable(found.first, cxl::kMemCapable.get(capability) != 0);
    caches.emplace(found.first, std::move(id));
  }
  co_return caches;
}

}  // namespace flitlab::host
