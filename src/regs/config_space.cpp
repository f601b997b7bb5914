#include "regs/config_space.h"

#include <array>

#include "base/ids.h"
#include "regs/cxl.h"
#include "regs/interleave.h"
#include "regs/pci.h"

namespace flitlab::regs {
namespace {

using enum PortRegister;

constexpr std::uint32_t kAll = 0xFFFF'FFFF;
constexpr std::uint32_t kStatusErrors = 0xF900'0000;  // Of the Status and Secondary Status registers.

/// Ours by convention: the PCI ID database gives it to nobody.
constexpr unsigned kOurVendorId = 0xF1AB;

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
});

/// PCIe 6.2 §7.5.1.1.
void declare_header(RegisterFile& space, const Identity& identity) {
  const Model& model = kModels[raw(identity.role)];
  const bool bridge = identity.role != Role::kMemoryDevice;
  const std::uint32_t layout =
      pci::kHeaderLayout.of(bridge ? 1 : 0) | pci::kMultiFunction.of(identity.multi_function ? 1 : 0);
  // Command has Memory Space, Bus Master, Parity Error Response, SERR# and Interrupt Disable. Bridge Control
  // has Parity Error Response, SERR# and Secondary Bus Reset.
  space.declare(0, {
                       {.offset = pci::kIds,
                        .value = pci::kVendorId.of(kOurVendorId) | pci::kDeviceId.of(model.device_id)},
                       {.offset = pci::kCommandStatus,
                        .value = pci::kCapabilitiesList.mask(),
                        .writable = 0x0546,
                        .write_1_clears = kStatusErrors},
                       {.offset = pci::kClassRevision, .value = pci::kClassCode.of(model.class_code)},
                       {.offset = pci::kHeaderType, .value = layout, .writable = 0xFF},
                       {.offset = pci::kBar0,
                        .value = pci::kBarIs64Bit.mask(),
                        .writable = ~(bar_size(identity.role) - 1)},
                       {.offset = pci::kBar0 + 4, .writable = kAll},
                       {.offset = pci::kCapabilitiesPointer, .value = place::kExpress},
                       {.offset = 0x3C, .writable = bridge ? 0x0043'00FFU : 0xFFU},
                   });
}

/// §7.5.1.3. The windows start closed, with the base above the limit. There is none for I/O space.
void declare_bridge(RegisterFile& space) {
  constexpr std::uint32_t kWindow = pci::kWindowBase.mask() | pci::kWindowLimit.mask();
  constexpr std::uint32_t kWide = 0x0001'0001;
  space.declare(
      0,
      {
          {.offset = pci::kBusNumbers, .writable = 0x00FF'FFFF},
          {.offset = 0x1C, .write_1_clears = kStatusErrors},
          {.offset = pci::kMemoryWindow, .value = pci::kWindowBase.mask(), .writable = kWindow},
          {.offset = pci::kPrefetchableWindow, .value = pci::kWindowBase.mask() | kWide, .writable = kWindow},
          {.offset = pci::kPrefetchableBaseHigh, .writable = kAll},
          {.offset = pci::kPrefetchableLimitHigh, .writable = kAll},
      });
}

/// §7.5.3 and §7.5.2.
void declare_capabilities(RegisterFile& space, Role role) {
  constexpr Field kVersion{"Capability Version", 16, 3};
  const std::uint32_t express = pci::kCapabilityId.of(pci::kExpressId) |
                                pci::kNextCapability.of(place::kPowerManagement) | kVersion.of(2) |
                                pci::kPortType.of(raw(kModels[raw(role)].port_type));
  space.declare(place::kExpress,
                {
                    {.offset = 0x00, .value = express},
                    {.offset = 0x04,
                     .value = 0x8022},  // Payloads of 512 bytes, 8-bit tags, role-based error reporting.
                    {.offset = pci::kDeviceControlStatus,
                     .value = 0x2810,
                     .writable = 0x79FF,
                     .write_1_clears = 0x000F'0000},
                    {.offset = pci::kLinkCapabilities, .live = kLinkCapabilities},
                    {.offset = pci::kLinkControlStatus, .live = kLinkControlStatus},
                    {.offset = 0x1C, .writable = role == Role::kRootPort ? 0xFU : 0U},  // Root Control.
                    {.offset = 0x2C, .live = kLinkCapabilities2},
                    {.offset = 0x30, .live = kLinkControlStatus2},
                });
  space.declare(
      place::kPowerManagement,
      {
          {.offset = 0x00, .value = pci::kCapabilityId.of(pci::kPowerManagementId) | kVersion.of(3)},
          {.offset = 0x04, .value = 0x8, .writable = 0x3},  // No_Soft_Reset; PowerState.
      });
}

/// Lays extended capabilities one after another, and links each to the next.
class ExtendedList {
 public:
  explicit ExtendedList(RegisterFile& space) : space_{space} {}

  void add(unsigned id, unsigned version, unsigned length, std::initializer_list<Register> body) {
    if (last_ != 0) space_.raise(last_, pci::kNextExtended.of(next_));
    last_ = next_;
    next_ += length;
    space_.declare(last_, {{.value = pci::kExtendedId.of(id) | pci::kExtendedVersion.of(version)}});
    space_.declare(last_, body);
  }

  /// `body` declares the DWORD at 08h too, which gets the ID in its low half.
  void add(cxl::Dvsec id, unsigned revision, unsigned length, std::initializer_list<Register> body) {
    add(pci::kDvsecCapabilityId, 1, length, body);
    const std::uint32_t header =
        pci::kDvsecVendor.of(cxl::kVendor) | pci::kDvsecRevision.of(revision) | pci::kDvsecLength.of(length);
    space_.declare(last_, {{.offset = pci::kDvsecHeader1, .value = header}});
    space_.raise(last_ + pci::kDvsecHeader2, pci::kDvsecId.of(raw(id)));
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

/// §7.8.4, with the errors that every function must have.
void add_error_reporting(ExtendedList& list, Role role) {
  constexpr std::uint32_t kUncorrectable = 0x0017'F010;
  constexpr std::uint32_t kCorrectable = 0x0000'31C1;
  const bool root = role == Role::kRootPort;
  list.add(pci::kAerId, 2, 0x48,
           {
               {.offset = pci::kUncorrectableStatus, .write_1_clears = kUncorrectable},
               {.offset = 0x08, .writable = kUncorrectable},                        // Mask.
               {.offset = 0x0C, .value = 0x0046'2030, .writable = kUncorrectable},  // Severity.
               {.offset = 0x10, .write_1_clears = kCorrectable},
               {.offset = 0x14, .value = 0x2000, .writable = kCorrectable},  // Mask.
               {.offset = 0x2C, .writable = root ? 0x7U : 0U},               // Root Error Command.
           });
}

/// §7.7.6, with room for the equalization controls of 16 lanes.
void add_physical_layer(ExtendedList& list) {
  list.add(pci::kPhysicalLayer32Id, 1, 0x30,
           {
               {.offset = 0x04, .live = kPl32Capabilities},
               {.offset = 0x08, .live = kPl32Control},
               {.offset = 0x0C, .live = kPl32Status},
               {.offset = 0x10, .live = kReceivedModifiedTs1},
               {.offset = 0x14, .live = kReceivedModifiedTs2},
               {.offset = 0x18, .live = kTransmittedModifiedTs1},
               {.offset = 0x1C, .live = kTransmittedModifiedTs2},
           });
}

/// CXL 2.0 §8.1.3 and §8.1.7: one range of volatile memory, ready from the start.
void add_device_dvsecs(ExtendedList& list, std::uint64_t capacity) {
  ensure(capacity % kHdmUnit == 0, "a device's capacity is a multiple of 256 MiB");
  constexpr std::uint32_t kCapabilities = cxl::kIoCapable.mask() | cxl::kMemCapable.mask() |
                                          cxl::kMemHwInitMode.mask() | cxl::kHdmCount.of(1) |
                                          cxl::kViralCapable.mask();
  constexpr std::uint32_t kReady = cxl::kMemoryInfoValid.mask() | cxl::kMemoryActive.mask();
  constexpr std::uint32_t kViral = 1U << 14U;  // Its enable in Control, and its flag in Status.
  list.add(cxl::Dvsec::kDevice, 1, 0x38,
           {
               {.offset = cxl::kDeviceCapability, .value = kCapabilities},
               {.offset = cxl::kDeviceControl,
                .value = cxl::kIoEnable.mask(),
                .lockable = cxl::kMemEnable.mask() | kViral,
                .write_1_clears = kViral << 16U},
               {.offset = cxl::kDeviceLock, .lockable = cxl::kConfigLock.mask()},
               {.offset = cxl::kRangeSizeHigh, .value = static_cast<std::uint32_t>(capacity >> 32U)},
               {.offset = cxl::kRangeSizeLow, .value = static_cast<std::uint32_t>(capacity) | kReady},
               {.offset = cxl::kRangeBaseHigh, .lockable = kAll},
               {.offset = cxl::kRangeBaseLow, .lockable = cxl::kAddressLow.mask()},
           });
  list.add(cxl::Dvsec::kGpfDevice, 0, 0x10, {{.offset = 0x08}});
}

/// CXL 2.0 §8.1.5 and §8.1.6.
void add_port_dvsecs(ExtendedList& list, Role role) {
  list.add(cxl::Dvsec::kPortExtensions, 0, 0x28,
           {
               {.offset = 0x08},
               {.offset = 0x0C, .writable = 0xFFFF'400F},  // Port Control Extensions; the alternate buses.
               {.offset = 0x10, .writable = 0xFFF0'FFF0},  // The alternate windows.
               {.offset = 0x14, .writable = 0xFFF0'FFF0},
               {.offset = 0x18, .writable = kAll},
               {.offset = 0x1C, .writable = kAll},
           });
  if (role == Role::kUpstreamPort) return;
  list.add(cxl::Dvsec::kGpfPort, 0, 0x10, {{.offset = 0x08}, {.offset = 0x0C, .writable = 0x0F0F'0F0F}});
}

/// CXL 3.1 §8.2.1.3.
void add_flex_bus(ExtendedList& list) {
  list.add(cxl::Dvsec::kFlexBus, 2, 0x20,
           {
               {.offset = 0x08, .live = kFlexBusCapability},
               {.offset = cxl::kFlexBusControlStatus, .live = kFlexBusControlStatus},
               {.offset = 0x10, .live = kFlexBusReceivedPhase1},
               {.offset = 0x14, .live = kFlexBusCapability2},
               {.offset = 0x18, .live = kFlexBusControl2},
               {.offset = 0x1C, .live = kFlexBusStatus2},
           });
}

/// CXL 2.0 §8.1.9. A port's second entry is empty.
void add_register_locator(ExtendedList& list, Role role) {
  constexpr std::uint32_t kComponent = place::kComponentRegisters | cxl::kBlockId.of(cxl::kComponentBlock);
  constexpr std::uint32_t kDevice = place::kDeviceRegisters | cxl::kBlockId.of(cxl::kDeviceBlock);
  list.add(cxl::Dvsec::kRegisterLocator, 0, 0x1C,
           {
               {.offset = 0x08},
               {.offset = cxl::kFirstLocator, .value = kComponent},
               {.offset = cxl::kFirstLocator + 8, .value = role == Role::kMemoryDevice ? kDevice : 0},
           });
}

}  // namespace

RegisterFile make_config_space(const Identity& identity, PortRegisters& port) {
  RegisterFile space{port};
  declare_header(space, identity);
  declare_capabilities(space, identity.role);

  ExtendedList list{space};
  add_error_reporting(list, identity.role);
  add_physical_layer(list);
  if (identity.role == Role::kMemoryDevice) {
    list.add(pci::kSerialNumberId, 1, 0x0C,
             {
                 {.offset = 0x04, .value = static_cast<std::uint32_t>(identity.serial)},
                 {.offset = 0x08, .value = static_cast<std::uint32_t>(identity.serial >> 32U)},
             });
    list.skip_to(place::kCxlDvsec);
    add_device_dvsecs(list, identity.capacity);
  } else {
    declare_bridge(space);
    list.skip_to(place::kCxlDvsec);
    add_port_dvsecs(list, identity.role);
  }
  add_flex_bus(list);
  add_register_locator(list, identity.role);
  return space;
}

}  // namespace flitlab::regs
