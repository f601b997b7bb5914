#pragma once

#include <cstdint>

#include "regs/port_registers.h"
#include "regs/register_file.h"

namespace flitlab::regs {

/// Ours by convention: the PCI ID database gives it to nobody.
inline constexpr std::uint16_t kOurVendorId = 0xF1AB;

enum class Role : std::uint8_t {
  kRootPort,
  kUpstreamPort,
  kDownstreamPort,
  kDevice,
  kSwitchMailbox,  ///< A second function of an upstream port (CXL 3.1 §8.1.13).
};

/// What tells one function's registers from another's.
struct Identity {
  Role role = Role::kDevice;
  bool multi_function = false;
  // The rest is of a device.
  std::uint64_t serial = 0;
  std::uint64_t capacity = 0;    ///< A multiple of 256 MiB. 0: it has no memory.
  std::uint64_t cache = 0;       ///< In bytes. 0: it has none.
  bool cxl = true;               ///< False: a plain PCIe function.
  unsigned logical_devices = 0;  ///< Not 0: it is the fabric manager's, in an MLD that has so many.
};

/// Where our functions keep things. Software finds them by walking the lists.
namespace place {
inline constexpr unsigned kExpress = 0x40;
inline constexpr unsigned kPowerManagement = 0x80;
inline constexpr unsigned kMsi = 0x90;
inline constexpr unsigned kAer = 0x100;
inline constexpr unsigned kCxlDvsec = 0x200;  ///< The device's DVSEC, or a port's extensions.
inline constexpr unsigned kMldDvsec = 0x248;
inline constexpr unsigned kDoe = 0x300;
// In BAR 0.
inline constexpr unsigned kComponentRegisters = 0;
inline constexpr unsigned kDeviceRegisters = 0x10000;
}  // namespace place

/// The size of BAR 0, which holds the registers.
constexpr std::uint32_t bar_size(Role role) { return role == Role::kDevice ? 0x20000 : 0x10000; }

/// The size of BAR 2, a device's window of plain memory.
inline constexpr std::uint32_t kWindowBytes = 256U << 20U;
constexpr bool has_window(const Identity& identity) {
  return identity.role == Role::kDevice && identity.logical_devices == 0;
}

/// A CXL device with memory, and so with a mailbox.
constexpr bool has_memory(const Identity& identity) { return identity.cxl && identity.capacity > 0; }
/// CXL 2.0 Table 125.
constexpr bool has_doe(const Identity& identity) {
  return identity.role == Role::kUpstreamPort || has_memory(identity);
}

/// A function's configuration space, as it comes out of reset.
RegisterFile make_config_space(const Identity& identity, PortRegisters& port);

}  // namespace flitlab::regs
