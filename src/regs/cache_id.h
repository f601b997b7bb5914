#pragma once

#include <vector>

#include "regs/config_space.h"
#include "regs/cxl.h"
#include "regs/register_file.h"

namespace flitlab::regs {

/// An entry of the capability array (CXL 2.0 §8.2.5).
struct ListedCapability {
  cxl::Capability id{};
  unsigned version = 0;
  unsigned offset = 0;  ///< In BAR 0.
};

/// Declares the CacheID structures that the function has, from place::kCacheId up to place::kCacheMemEnd.
std::vector<ListedCapability> declare_cache_id(RegisterFile& space, const Identity& identity);

}  // namespace flitlab::regs
