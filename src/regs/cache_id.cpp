#include "regs/cache_id.h"

#include "regs/bar_space.h"

namespace flitlab::regs {

/// Neither structure asks for an explicit commit: a write takes effect at once.
std::vector<ListedCapability> declare_cache_id(RegisterFile& space, const Identity& identity) {
  const Structure structure{space, place::kCacheId};
  if (identity.role == Role::kUpstreamPort) {
    constexpr std::uint32_t kEntry = cache_route::kValid.mask() | cache_route::kPortNumber.mask();
    structure.add({0x00, cache_route::kTargetCount.of(cache_route::kEntries)});
    for (unsigned id = 0; id < cache_route::kEntries; id += 2)
      structure.add({.offset = cache_route::dword_of(id), .writable = kEntry << 16U | kEntry});
    return {{cxl::Capability::kCacheIdRouteTable, 1, place::kCacheId}};
  }
  if (identity.role != Role::kDownstreamPort) return {};
  structure.add({.offset = cache_decoder::kControl,
                 .writable = cache_decoder::kForward.mask() | cache_decoder::kAssign.mask() |
                             cache_decoder::kType2Present.mask() | cache_decoder::kType2CacheId.mask() |
                             cache_decoder::kLocalCacheId.mask()});
  return {{cxl::Capability::kCacheIdDecoder, 1, place::kCacheId}};
}

}  // namespace flitlab::regs
