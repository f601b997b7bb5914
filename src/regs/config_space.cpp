#include "regs/config_space.h"

#include <algorithm>
#include <array>

#include "base/ids.h"
#include "regs/aer.h"
#include "regs/cxl.h"
#include "regs/doe.h"
#include "regs/interleave.h"
#include "regs/pci.h"

namespace flitlab::regs {
namespace {

using enum PortRegister;

constexpr std::uint32_t kAll = 0xFFFF'FFFF;
constexpr std::uint32_t kStatusErrors = 0xF900'0000;  // Of the Status and Secondary Status registers.

struct Model {
  unsigned device_id;
  unsigned class_code;
  pci::PortType port_type;
};

/// By Role.
constexpr auto kModels = std::to_array<Model>({
    {0x0001, 0x060400, pci::PortType::kRootPort},
    {0x0002, 0x060400, pci::PortType::kUpstreamPort},
    {0x0003, 0x060400, pci::PortType::kDownstreamPort},
    {0x0004, 0x050210, pci::PortType::kEndpoint},
    {0x0008, 0x0C0B00, pci::PortType::kEndpoint},
});

Model model_of(const Identity& identity) {
  if (identity.role != Role::kDevice) return kModels[raw(identity.role)];
  if (!identity.cxl) return {0x0007, 0x058000, pci::PortType::kEndpoint};
  if (identity.cache == 0) return kModels[raw(identity.role)];
  return {identity.capacity == 0 ? 0x0005U : 0x0006U, 0x120000, pci::PortType::kEndpoint};  // An accelerator.
}

/// PCIe 6.2 §7.5.1.1.
void declare_header(RegisterFile& space, const Identity& identity) {
  constexpr std::uint32_t kCommand =
      0x0546;  // Memory Space, Bus Master, Parity Error, SERR#, Interrupt Disable.
  constexpr std::uint32_t kBridgeControl = 0x0043'0000;  // Parity Error, SERR#, Secondary Bus Reset.
  const Model model = model_of(identity);
  const bool bridge = model.port_type != pci::PortType::kEndpoint;
  const std::uint32_t layout =
      pci::kHeaderLayout.of(bridge ? 1 : 0) | pci::kMultiFunction.of(identity.multi_function ? 1 : 0);

  const Structure header{space};
  header.add({pci::kIds, pci::kVendorId.of(kOurVendorId) | pci::kDeviceId.of(model.device_id)});
  header.add({.offset = pci::kCommandStatus,
              .value = pci::kCapabilitiesList.mask(),
              .writable = kCommand,
              .write_1_clears = kStatusErrors});
  header.add({pci::kClassRevision, pci::kClassCode.of(model.class_code)});
  header.add({.offset = pci::kHeaderType, .value = layout, .writable = 0xFF});
  header.add(
      {.offset = pci::kBar0, .value = pci::kBarIs64Bit.mask(), .writable = ~(bar_size(identity.role) - 1)});
  header.add({.offset = pci::kBar0 + 4, .writable = kAll});
  header.add({pci::kCapabilitiesPointer, place::kExpress});
  header.add({.offset = 0x3C, .writable = 0xFF | (bridge ? kBridgeControl : 0)});
  if (!has_window(identity)) return;
  header.add({.offset = pci::kBar2,
              .value = pci::kBarIs64Bit.mask() | pci::kBarIsPrefetchable.mask(),
              .writable = ~(kWindowBytes - 1)});
  header.add({.offset = pci::kBar2 + 4, .writable = kAll});
}

/// §7.5.1.3. The windows start closed, with the base above the limit. There is none for I/O space.
void declare_bridge(RegisterFile& space) {
  constexpr std::uint32_t kWindow = pci::kWindowBase.mask() | pci::kWindowLimit.mask();
  constexpr std::uint32_t kClosed = pci::kWindowBase.mask();
  constexpr std::uint32_t kWide = 0x0001'0001;
  const Structure header{space};
  header.add({.offset = pci::kBusNumbers, .writable = 0x00FF'FFFF});
  header.add({.offset = 0x1C, .write_1_clears = kStatusErrors});
  header.add({.offset = pci::kMemoryWindow, .value = kClosed, .writable = kWindow});
  header.add({.offset = pci::kPrefetchableWindow, .value = kClosed | kWide, .writable = kWindow});
  header.add({.offset = pci::kPrefetchableBaseHigh, .writable = kAll});
  header.add({.offset = pci::kPrefetchableLimitHigh, .writable = kAll});
}

/// §7.5.3 and §7.5.2.
void declare_capabilities(RegisterFile& space, Role role) {
  constexpr Field kVersion{"Capability Version", 16, 3};
  const Structure express{space, place::kExpress};
  express.add({0x00, pci::kCapabilityId.of(pci::kExpressId) |
                         pci::kNextCapability.of(place::kPowerManagement) | kVersion.of(2) |
                         pci::kPortType.of(raw(kModels[raw(role)].port_type))});
  express.add({0x04, 0x8025});  // Payloads of 4096 bytes, 8-bit tags, role-based error reporting.
  express.add(
      {.offset = pci::kDeviceControlStatus, .value = 0x2810, .writable = 0x79FF, .write_1_clears = 0xF'0000});
  express.add({.offset = pci::kLinkCapabilities, .live = kLinkCapabilities});
  express.add({.offset = pci::kLinkControlStatus, .live = kLinkControlStatus});
  if (role == Role::kRootPort) express.add({.offset = 0x1C, .writable = 0xF});  // Root Control.
  express.add({.offset = 0x2C, .live = kLinkCapabilities2});
  express.add({.offset = pci::kLinkControlStatus2, .live = kLinkControlStatus2});

  const Structure power{space, place::kPowerManagement};
  power.add({0x00, pci::kCapabilityId.of(pci::kPowerManagementId) | kVersion.of(3)});
  power.add({.offset = 0x04, .value = 0x8, .writable = 0x3});  // No_Soft_Reset; PowerState.
}

/// §7.5.3.9 to §7.5.3.11. CXL forbids Hot-Plug Surprise (CXL 2.0 §9.9).
void declare_slot(RegisterFile& space, const PortRegisters& port) {
  // Attention Button, Power Controller, both indicators, Hot-Plug Capable, No Command Completed Support.
  constexpr std::uint32_t kElements = 0x0004'005B;
  const Structure express{space, place::kExpress};
  space.raise(place::kExpress, pci::kSlotImplemented.mask());
  express.add({pci::kSlotCapabilities,
               kElements | pci::kPhysicalSlotNumber.of(pci::kPortNumber.get(port.read(kLinkCapabilities)))});
  express.add(
      {.offset = pci::kSlotControlStatus,
       .value = pci::kAttentionIndicator.of(pci::kIndicatorOff) | pci::kPowerIndicator.of(pci::kIndicatorOn),
       .writable = pci::kSlotEnables | pci::kAttentionIndicator.mask() | pci::kPowerIndicator.mask() |
                   pci::kPowerOff.mask(),
       .write_1_clears = pci::kSlotEvents});
}

/// §7.7.1, with one vector.
void declare_msi(RegisterFile& space) {
  space.raise(place::kPowerManagement, pci::kNextCapability.of(place::kMsi));
  const Structure msi{space, place::kMsi};
  msi.add({.value = pci::kCapabilityId.of(pci::kMsiId) | pci::kMsi64Bit.mask(),
           .writable = pci::kMsiEnable.mask()});
  msi.add({.offset = pci::kMsiAddress, .writable = ~3U});
  msi.add({.offset = pci::kMsiUpperAddress, .writable = kAll});
  msi.add({.offset = pci::kMsiData, .writable = 0xFFFF});
}

/// Lays extended capabilities one after another, and links each to the next.
class ExtendedList {
 public:
  explicit ExtendedList(RegisterFile& space) : space_{space} {}

  Structure add(unsigned id, unsigned version, unsigned length) {
    if (last_ != 0) space_.raise(last_, pci::kNextExtended.of(next_));
    last_ = next_;
    next_ += length;
    space_.declare({last_, pci::kExtendedId.of(id) | pci::kExtendedVersion.of(version)});
    return {space_, last_};
  }

  /// `beside_id` is the register that shares a DWORD with the DVSEC ID.
  Structure add(cxl::Dvsec id, unsigned revision, unsigned length, Register beside_id = {}) {
    const Structure dvsec = add(pci::kDvsecCapabilityId, 1, length);
    dvsec.add({pci::kDvsecHeader1, pci::kDvsecVendor.of(cxl::kVendor) | pci::kDvsecRevision.of(revision) |
                                       pci::kDvsecLength.of(length)});
    beside_id.offset = pci::kDvsecHeader2;
    beside_id.value |= pci::kDvsecId.of(raw(id));
    dvsec.add(beside_id);
    return dvsec;
  }

  void skip_to(unsigned offset) {
    ensure(offset >= next_, "capabilities do not overlap");
    next_ = offset;
  }

 private:
  RegisterFile& space_;
  unsigned last_ = 0;
  unsigned next_ = pci::kFirstExtended;
};

/// §7.8.4.
void add_error_reporting(ExtendedList& list, Role role) {
  constexpr std::uint32_t kUncorrectable = 0x007F'F010;
  constexpr std::uint32_t kCorrectable = 0x0000'71C1;
  constexpr std::uint32_t kEcrc = aer::kEcrcGeneration.mask() | aer::kEcrcCheck.mask();
  const Structure errors = list.add(pci::kAerId, 2, 0x48);
  errors.add({.offset = aer::kUncorrectableStatus, .write_1_clears = kUncorrectable});
  errors.add({.offset = aer::kUncorrectableMask, .value = 0x0040'0000, .writable = kUncorrectable});
  errors.add({.offset = aer::kSeverity, .value = 0x0046'2030, .writable = kUncorrectable});
  errors.add({.offset = aer::kCorrectableStatus, .write_1_clears = kCorrectable});
  errors.add({.offset = aer::kCorrectableMask, .value = 0x6000, .writable = kCorrectable});
  errors.add({.offset = aer::kControl, .value = kEcrc >> 1U, .writable = kEcrc});  // Capable, below Enable.
  for (unsigned dword = 0; dword < 4; ++dword) errors.add({aer::kHeaderLog + 4 * dword});
  if (role != Role::kRootPort) return;
  errors.add({.offset = aer::kRootCommand, .writable = 0x7});
  errors.add({.offset = aer::kRootStatus, .write_1_clears = 0x7F});
  errors.add({aer::kSourceId});
}

/// §7.7.6, with room for the equalization controls of 16 lanes.
void add_physical_layer(ExtendedList& list) {
  const Structure phy = list.add(pci::kPhysicalLayer32Id, 1, 0x30);
  phy.add({.offset = 0x04, .live = kPl32Capabilities});
  phy.add({.offset = 0x08, .live = kPl32Control});
  phy.add({.offset = 0x0C, .live = kPl32Status});
  phy.add({.offset = 0x10, .live = kReceivedModifiedTs1});
  phy.add({.offset = 0x14, .live = kReceivedModifiedTs2});
  phy.add({.offset = 0x18, .live = kTransmittedModifiedTs1});
  phy.add({.offset = 0x1C, .live = kTransmittedModifiedTs2});
}

/// §7.9.3.
void add_serial_number(ExtendedList& list, std::uint64_t serial) {
  const Structure number = list.add(pci::kSerialNumberId, 1, 0x0C);
  number.add({0x04, static_cast<std::uint32_t>(serial)});
  number.add({0x08, static_cast<std::uint32_t>(serial >> 32U)});
}

/// In units of 64 KiB, or of 1 MiB where that takes more than eight bits (CXL 2.0 §8.1.3.7).
std::uint32_t cache_size_field(std::uint64_t bytes) {
  if (bytes == 0) return 0;
  const bool large = bytes > cxl::kCacheSize.max() << 16U;
  const std::uint64_t unit = large ? 1U << 20U : 1U << 16U;
  return cxl::kCacheSizeUnit.of(large ? 2 : 1) |
         cxl::kCacheSize.of(std::min((bytes + unit - 1) / unit, cxl::kCacheSize.max()));
}

/// CXL 2.0 §8.1.3 and §8.1.7: at most one range of volatile memory, ready from the start.
void add_device_dvsecs(ExtendedList& list, const Identity& identity) {
  const std::uint64_t capacity = identity.capacity;
  ensure(capacity % kHdmUnit == 0, "a device's capacity is a multiple of 256 MiB");
  const auto when = [](bool has, std::uint32_t bits) { return has ? bits : 0; };
  const std::uint32_t capabilities =
      cxl::kIoCapable.mask() | cxl::kViralCapable.mask() |
      when(identity.cache > 0, cxl::kCacheCapable.mask()) |
      when(capacity > 0, cxl::kMemCapable.mask() | cxl::kMemHwInitMode.mask() | cxl::kHdmCount.of(1)) |
      when(identity.logical_devices > 0, cxl::kMldCapable.mask());
  const std::uint32_t ready = when(capacity > 0, cxl::kMemoryInfoValid.mask() | cxl::kMemoryActive.mask());
  const Structure device = list.add(cxl::Dvsec::kDevice, 1, 0x38, {.value = capabilities});
  device.add({.offset = cxl::kDeviceControl,
              .value = cxl::kIoEnable.mask(),
              .lockable = cxl::kViralEnable.mask() | when(capacity > 0, cxl::kMemEnable.mask()) |
                          when(identity.cache > 0, cxl::kCacheEnable.mask()),
              .write_1_clears = cxl::kViralStatus.mask()});
  device.add({.offset = cxl::kDeviceLock,
              .value = cache_size_field(identity.cache),
              .lockable = cxl::kConfigLock.mask()});
  device.add({cxl::kRangeSizeHigh, static_cast<std::uint32_t>(capacity >> 32U)});
  device.add({cxl::kRangeSizeLow, static_cast<std::uint32_t>(capacity) | ready});
  device.add({.offset = cxl::kRangeBaseHigh, .lockable = kAll});
  device.add({.offset = cxl::kRangeBaseLow, .lockable = cxl::kAddressLow.mask()});

  list.add(cxl::Dvsec::kGpfDevice, 0, 0x10);
  if (identity.logical_devices == 0) return;
  list.skip_to(place::kMldDvsec);
  list.add(cxl::Dvsec::kMld, 0, 0x10, {.value = cxl::kLdsSupported.of(identity.logical_devices)})
      .add({.offset = cxl::kHotResetVector, .writable = 0xFFFF});
}

/// CXL 2.0 §8.1.5 and §8.1.6.
void add_port_dvsecs(ExtendedList& list, Role role) {
  const Structure port =
      list.add(cxl::Dvsec::kPortExtensions, 0, 0x28, {.write_1_clears = cxl::kViralStatus.mask()});
  port.add({.offset = cxl::kPortControl, .writable = 0xFFFF'400F});  // With the alternate buses.
  port.add({.offset = 0x10, .writable = 0xFFF0'FFF0});               // The alternate windows.
  port.add({.offset = 0x14, .writable = 0xFFF0'FFF0});
  port.add({.offset = 0x18, .writable = kAll});
  port.add({.offset = 0x1C, .writable = kAll});

  if (role == Role::kUpstreamPort) return;
  list.add(cxl::Dvsec::kGpfPort, 0, 0x10).add({.offset = 0x0C, .writable = 0x0F0F'0F0F});  // The timeouts.
}

/// CXL 3.1 §8.2.1.3.
void add_flex_bus(ExtendedList& list) {
  const Structure flex_bus = list.add(cxl::Dvsec::kFlexBus, 2, 0x20, {.live = kFlexBusCapability});
  flex_bus.add({.offset = cxl::kFlexBusControlStatus, .live = kFlexBusControlStatus});
  flex_bus.add({.offset = 0x10, .live = kFlexBusReceivedPhase1});
  flex_bus.add({.offset = 0x14, .live = kFlexBusCapability2});
  flex_bus.add({.offset = 0x18, .live = kFlexBusControl2});
  flex_bus.add({.offset = 0x1C, .live = kFlexBusStatus2});
}

/// CXL 2.0 §8.1.9.
void add_register_locator(ExtendedList& list, const Identity& identity) {
  const bool device = identity.capacity > 0;
  const Structure locator = list.add(cxl::Dvsec::kRegisterLocator, 0, cxl::kFirstLocator + (device ? 16 : 8));
  locator.add({cxl::kFirstLocator, place::kComponentRegisters | cxl::kBlockId.of(cxl::kComponentBlock)});
  if (device)
    locator.add({cxl::kFirstLocator + 8, place::kDeviceRegisters | cxl::kBlockId.of(cxl::kDeviceBlock)});
}

/// §7.9.24. The function keeps these two registers up with its Doe, and the others read as zero.
void add_doe(ExtendedList& list) {
  list.skip_to(place::kDoe);
  const Structure mailbox = list.add(pci::kDoeId, 1, doe::kBytes);
  mailbox.add({doe::kStatus});
  mailbox.add({doe::kReadMailbox});
}

}  // namespace

RegisterFile make_config_space(const Identity& identity, PortRegisters& port) {
  RegisterFile space{port};
  declare_header(space, identity);
  declare_capabilities(space, identity.role);
  if (identity.role == Role::kDownstreamPort) declare_slot(space, port);
  if (identity.role == Role::kRootPort || identity.role == Role::kDownstreamPort || has_memory(identity))
    declare_msi(space);

  ExtendedList list{space};
  add_error_reporting(list, identity.role);
  if (identity.role == Role::kSwitchMailbox) {
    list.add(cxl::Dvsec::kRegisterLocator, 0, cxl::kFirstLocator + 8)
        .add({cxl::kFirstLocator, cxl::kBlockId.of(cxl::kDeviceBlock)});
    return space;
  }
  add_physical_layer(list);
  if (identity.role == Role::kDevice) {
    add_serial_number(list, identity.serial);
    if (!identity.cxl) return space;
    list.skip_to(place::kCxlDvsec);
    add_device_dvsecs(list, identity);
  } else {
    declare_bridge(space);
    list.skip_to(place::kCxlDvsec);
    add_port_dvsecs(list, identity.role);
  }
  add_flex_bus(list);
  add_register_locator(list, identity);
  if (has_doe(identity)) add_doe(list);
  return space;
}

}  // namespace flitlab::regs
