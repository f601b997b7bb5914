#include "regs/bar_space.h"

#include <cstdint>

#include "base/ids.h"
#include "regs/cache_id.h"
#include "regs/ras.h"

namespace flitlab::regs {
namespace {

using enum PortRegister;

constexpr unsigned kLink = place::kCacheMem + 0x180;
constexpr unsigned kSnoopFilter = place::kCacheMem + 0x1E0;

/// Adds an entry to the capability array (CXL 2.0 §8.2.5).
void list(RegisterFile& space, unsigned index, cxl::Capability id, unsigned version, unsigned structure) {
  const std::uint32_t entry = cxl::kCapabilityId.of(raw(id)) | cxl::kCapabilityVersion.of(version) |
                              cxl::kCapabilityPointer.of(structure - place::kCacheMem);
  space.declare({place::kCacheMem + 4 * index, entry});
}

/// CXL 2.0 §8.2.5.9.
void declare_ras(RegisterFile& space, Role role) {
  constexpr std::uint32_t kUncorrectable = 0x0001'CFFF;
  constexpr std::uint32_t kCorrectable = 0x7F;
  const Structure errors{space, place::kRas};
  errors.add({.offset = ras::kUncorrectableStatus, .write_1_clears = kUncorrectable});
  errors.add({.offset = ras::kUncorrectableMask, .value = kUncorrectable, .writable = kUncorrectable});
  errors.add({.offset = ras::kSeverity, .value = kUncorrectable, .writable = kUncorrectable});
  errors.add({.offset = ras::kCorrectableStatus, .write_1_clears = kCorrectable});
  errors.add({.offset = ras::kCorrectableMask, .value = kCorrectable, .writable = kCorrectable});
  errors.add({.offset = ras::kControl,
              .value = ras::kPoisonEnabled.mask(),
              .writable = ras::kPoisonEnabled.of(role == Role::kRootPort ? 1 : 0)});
}

/// CXL 2.0 §8.2.5.11 and §8.2.6.
void declare_link(RegisterFile& space) {
  // PortRegister lists these in the order of their addresses.
  for (unsigned dword = 0; dword <= raw(kDefeatureLow) - raw(kCxlLinkCapabilityLow); ++dword) {
    const auto live = static_cast<PortRegister>(raw(kCxlLinkCapabilityLow) + dword);
    space.declare({.offset = kLink + 4 * dword, .live = live});
  }
  const Structure arb_mux{space, place::kComponentRegisters + cxl::kArbMuxRange};
  arb_mux.add({.offset = 0x00, .live = kPmTimeoutControl});
  arb_mux.add({.offset = 0x04, .live = kArbMuxErrorStatus});
  arb_mux.add({.offset = 0x08, .live = kArbMuxErrorMask});
  arb_mux.add({.offset = 0x180, .live = kIoWeight});
  arb_mux.add({.offset = 0x1C0, .live = kCacheMemWeight});
}

}  // namespace

RegisterFile make_bar_space(const Identity& identity, PortRegisters& port) {
  RegisterFile space{port};
  if (!identity.cxl) return space;
  unsigned count = 0;
  list(space, ++count, cxl::Capability::kRas, 2, place::kRas);
  declare_ras(space, identity.role);
  list(space, ++count, cxl::Capability::kLink, 2, kLink);
  declare_link(space);
  if (has_hdm_decoders(identity)) list(space, ++count, cxl::Capability::kHdm, 3, place::kHdmDecoders);
  for (const auto [id, version, offset] : declare_cache_id(space, identity))
    list(space, ++count, id, version, offset);
  if (identity.role == Role::kRootPort) list(space, ++count, cxl::Capability::kSnoopFilter, 1, kSnoopFilter);

  const std::uint32_t header = cxl::kCapabilityId.of(raw(cxl::Capability::kHeader)) |
                               cxl::kCapabilityVersion.of(1) | cxl::kCacheMemVersion.of(1) |
                               cxl::kArraySize.of(count);
  space.declare({place::kCacheMem, header});
  return space;
}

}  // namespace flitlab::regs
