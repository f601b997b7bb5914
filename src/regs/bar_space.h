#pragma once

#include "regs/config_space.h"
#include "regs/cxl.h"
#include "regs/port_registers.h"
#include "regs/register_file.h"

namespace flitlab::regs {

namespace place {
inline constexpr unsigned kCacheMem = kComponentRegisters + cxl::kCacheMemRange;
inline constexpr unsigned kRas = kCacheMem + 0x100;
inline constexpr unsigned kHdmDecoders = kCacheMem + 0x200;
inline constexpr unsigned kCacheId = kCacheMem + 0x800;
inline constexpr unsigned kCacheMemEnd = kCacheMem + 0x1000;
}  // namespace place

constexpr bool has_hdm_decoders(const Identity& identity) {
  return identity.role == Role::kUpstreamPort || has_memory(identity);
}

/// What lies behind BAR 0 after reset, but for the HDM decoders, which are more than masks.
RegisterFile make_bar_space(const Identity& identity, PortRegisters& port);

}  // namespace flitlab::regs
