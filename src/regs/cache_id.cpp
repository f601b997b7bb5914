#include "regs/cache_id.h"

namespace flitlab::regs {

std::vector<ListedCapability> declare_cache_id(RegisterFile& /*space*/, const Identity& /*identity*/) {
  return {};
}

}  // namespace flitlab::regs
