#include "switch/cache/routes.h"

#include "regs/bar_space.h"
#include "regs/cache_id.h"

namespace flitlab::sw {

namespace decoder = regs::cache_decoder;
namespace route = regs::cache_route;

std::uint32_t CacheRoutes::control(std::size_t vppb) const {
  return router_.bridge(vppb).bar().read(regs::place::kCacheId + decoder::kControl);
}

std::optional<CacheRoutes::Hop> CacheRoutes::down(unsigned cache_id) const {
  const std::uint64_t entry = route::entry_of(cache_id).get(
      router_.bridge(kUpstream).bar().read(regs::place::kCacheId + route::dword_of(cache_id)));
  const std::optional<std::size_t> vppb =
      ports_.numbered(static_cast<unsigned>(route::kPortNumber.get(entry)));
  if (route::kValid.get(entry) == 0 || !vppb || ports_[*vppb].port == nullptr) return std::nullopt;
  if (up(*vppb, cache_id) != cache_id) return std::nullopt;
  return Hop{*vppb, decoder::kAssign.get(control(*vppb)) != 0 ? 0 : cache_id};
}

std::optional<unsigned> CacheRoutes::up(std::size_t vppb, unsigned cache_id) const {
  const std::uint32_t set = control(vppb);
  if (decoder::kAssign.get(set) == decoder::kForward.get(set)) return std::nullopt;
  return decoder::kAssign.get(set) != 0 ? static_cast<unsigned>(decoder::kLocalCacheId.get(set)) : cache_id;
}

unsigned CacheRoutes::first() const {
  for (unsigned id = 0; id < route::kEntries; ++id) {
    if (down(id)) return id;
  }
  return 0;
}

}  // namespace flitlab::sw
