#pragma once

#include <vector>

#include "regs/config_space.h"
#include "regs/cxl.h"
#include "regs/register_file.h"

namespace flitlab::regs {

/// The Cache ID Route Table of an upstream port (CXL 3.1 §8.2.4.28).
namespace cache_route {
inline constexpr unsigned kEntries = 16;
inline constexpr Field kTargetCount{"Cache ID Target Count", 0, 5};
inline constexpr Field kValid{"Valid", 0, 1};
inline constexpr Field kPortNumber{"Port Number", 8, 8};

/// Two entries share a DWORD.
constexpr unsigned dword_of(unsigned cache_id) { return 0x10 + cache_id / 2 * 4; }
constexpr Field entry_of(unsigned cache_id) { return {"Cache ID Target", cache_id % 2 * 16, 16}; }
}  // namespace cache_route

/// The Cache ID Decoder of a downstream port (CXL 3.1 §8.2.4.29).
namespace cache_decoder {
inline constexpr unsigned kControl = 0x04;
inline constexpr Field kForward{"Forward Cache ID", 0, 1};
inline constexpr Field kAssign{"Assign Cache ID", 1, 1};
inline constexpr Field kType2Present{"HDM-D Type 2 Device Present", 2, 1};
inline constexpr Field kType2CacheId{"HDM-D Type 2 Device Cache ID", 8, 4};
inline constexpr Field kLocalCacheId{"Local Cache ID", 16, 4};
}  // namespace cache_decoder

/// An entry of the capability array (CXL 2.0 §8.2.5).
struct ListedCapability {
  cxl::Capability id{};
  unsigned version = 0;
  unsigned offset = 0;  ///< In BAR 0.
};

/// Declares the CacheID structures that the function has, from place::kCacheId up to place::kCacheMemEnd.
std::vector<ListedCapability> declare_cache_id(RegisterFile& space, const Identity& identity);

}  // namespace flitlab::regs
