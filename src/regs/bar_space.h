#pragma once

#include "regs/config_space.h"
#include "regs/cxl.h"
#include "regs/port_registers.h"
#include "regs/register_file.h"

namespace flitlab::regs {

namespace place {
inline constexpr unsigned kCacheMem = kComponentRegisters + cxl::kCacheMemRange;
/// The last structure of the CXL.cache and CXL.mem range, which it may fill.
inline constexpr unsigned kHdmDecoders = kCacheMem + 0x200;
inline constexpr unsigned kCacheMemEnd = kCacheMem + 0x1000;
}  // namespace place

constexpr bool has_hdm_decoders(Role role) {
  return role == Role::kUpstreamPort || role == Role::kMemoryDevice;
}

/// What lies behind BAR 0 after reset, but for the HDM decoders, which are more than masks.
RegisterFile make_bar_space(Role role, PortRegisters& port);

}  // namespace flitlab::regs
