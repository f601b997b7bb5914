#pragma once

#include <cstdint>

#include "base/field.h"

/// Configuration space as PCIe 6.2 §7.5 and §7.6 lay it out, for both hardware and software. Offsets name
/// whole DWORDs, and fields count within them.
namespace flitlab::regs::pci {

inline constexpr unsigned kConfigSpaceBytes = 4096;

inline constexpr unsigned kIds = 0x00;
inline constexpr Field kVendorId{"Vendor ID", 0, 16};
inline constexpr Field kDeviceId{"Device ID", 16, 16};

inline constexpr unsigned kCommandStatus = 0x04;
inline constexpr Field kMemorySpaceEnable{"Memory Space Enable", 1, 1};
inline constexpr Field kBusMasterEnable{"Bus Master Enable", 2, 1};
inline constexpr Field kSerrEnable{"SERR# Enable", 8, 1};
inline constexpr Field kCapabilitiesList{"Capabilities List", 20, 1};

inline constexpr unsigned kClassRevision = 0x08;
inline constexpr Field kClassCode{"Class Code", 8, 24};

inline constexpr unsigned kHeaderType = 0x0C;
inline constexpr Field kHeaderLayout{"Header Layout", 16, 7};
inline constexpr Field kMultiFunction{"Multi-Function Device", 23, 1};

inline constexpr unsigned kBar0 = 0x10;
inline constexpr unsigned kBar2 = 0x18;
inline constexpr Field kBarIsIo{"Memory Space Indicator", 0, 1};
inline constexpr Field kBarIs64Bit{"Memory Type[1]", 2, 1};
inline constexpr Field kBarIsPrefetchable{"Prefetchable", 3, 1};
inline constexpr Field kBarAddress{"Base Address", 4, 28};

inline constexpr unsigned kCapabilitiesPointer = 0x34;

// Bridges only.
inline constexpr unsigned kBusNumbers = 0x18;
inline constexpr Field kPrimaryBus{"Primary Bus Number", 0, 8};
inline constexpr Field kSecondaryBus{"Secondary Bus Number", 8, 8};
inline constexpr Field kSubordinateBus{"Subordinate Bus Number", 16, 8};

inline constexpr unsigned kMemoryWindow = 0x20;
inline constexpr unsigned kPrefetchableWindow = 0x24;
inline constexpr unsigned kPrefetchableBaseHigh = 0x28;
inline constexpr unsigned kPrefetchableLimitHigh = 0x2C;
inline constexpr Field kWindowBase{"Memory Base", 4, 12};
inline constexpr Field kWindowLimit{"Memory Limit", 20, 12};
inline constexpr std::uint64_t kWindowUnit = std::uint64_t{1} << 20U;

inline constexpr unsigned kBridgeControl = 0x3C;
inline constexpr Field kBridgeSerrEnable{"SERR# Enable", 17, 1};
inline constexpr Field kSecondaryBusReset{"Secondary Bus Reset", 22, 1};

// The list of capabilities.
inline constexpr Field kCapabilityId{"Capability ID", 0, 8};
inline constexpr Field kNextCapability{"Next Capability Pointer", 8, 8};
inline constexpr unsigned kPowerManagementId = 0x01;
inline constexpr unsigned kMsiId = 0x05;
inline constexpr unsigned kExpressId = 0x10;

// The MSI capability, with a 64-bit address (§7.7.1).
inline constexpr Field kMsiEnable{"MSI Enable", 16, 1};
inline constexpr Field kMsi64Bit{"64-bit Address Capable", 23, 1};
inline constexpr unsigned kMsiAddress = 0x04;
inline constexpr unsigned kMsiUpperAddress = 0x08;
inline constexpr unsigned kMsiData = 0x0C;

// The PCI Express capability (§7.5.3).
inline constexpr Field kPortType{"Device/Port Type", 20, 4};
enum class PortType : std::uint8_t { kEndpoint = 0, kRootPort = 4, kUpstreamPort = 5, kDownstreamPort = 6 };
inline constexpr Field kSlotImplemented{"Slot Implemented", 24, 1};
inline constexpr unsigned kDeviceControlStatus = 0x08;
inline constexpr Field kErrorReporting{"the four Reporting Enables", 0, 4};
inline constexpr Field kMaxPayload{"Max_Payload_Size", 5, 3};
inline constexpr Field kExtendedTag{"Extended Tag Field Enable", 8, 1};
inline constexpr Field kMaxReadRequest{"Max_Read_Request_Size", 12, 3};
inline constexpr Field kErrorsDetected{"the four Detected bits", 16, 4};
inline constexpr unsigned k4096Bytes = 0b101;
inline constexpr unsigned kLinkCapabilities = 0x0C;
inline constexpr Field kMaxLinkSpeed{"Max Link Speed", 0, 4};
inline constexpr Field kMaxLinkWidth{"Maximum Link Width", 4, 6};
inline constexpr Field kLinkActiveReporting{"Data Link Layer Link Active Reporting Capable", 20, 1};
inline constexpr Field kPortNumber{"Port Number", 24, 8};
inline constexpr unsigned kLinkControlStatus = 0x10;
inline constexpr Field kLinkDisable{"Link Disable", 4, 1};
inline constexpr Field kLinkActive{"Data Link Layer Link Active", 29, 1};
inline constexpr unsigned kSlotCapabilities = 0x14;
inline constexpr Field kPhysicalSlotNumber{"Physical Slot Number", 19, 13};
inline constexpr unsigned kSlotControlStatus = 0x18;
inline constexpr Field kButtonEnable{"Attention Button Pressed Enable", 0, 1};
inline constexpr Field kPresenceChangedEnable{"Presence Detect Changed Enable", 3, 1};
inline constexpr Field kHotPlugInterruptEnable{"Hot-Plug Interrupt Enable", 5, 1};
inline constexpr Field kAttentionIndicator{"Attention Indicator Control", 6, 2};
inline constexpr Field kPowerIndicator{"Power Indicator Control", 8, 2};
inline constexpr unsigned kIndicatorOn = 0b01;
inline constexpr unsigned kIndicatorBlinks = 0b10;
inline constexpr unsigned kIndicatorOff = 0b11;
inline constexpr Field kPowerOff{"Power Controller Control", 10, 1};
inline constexpr Field kLinkChangedEnable{"Data Link Layer State Changed Enable", 12, 1};
inline constexpr Field kButtonPressed{"Attention Button Pressed", 16, 1};
inline constexpr Field kPresenceChanged{"Presence Detect Changed", 19, 1};
inline constexpr Field kPresence{"Presence Detect State", 22, 1};
inline constexpr Field kLinkChanged{"Data Link Layer State Changed", 24, 1};
inline constexpr std::uint32_t kSlotEvents =
    kButtonPressed.mask() | kPresenceChanged.mask() | kLinkChanged.mask();
inline constexpr std::uint32_t kSlotEnables = kButtonEnable.mask() | kPresenceChangedEnable.mask() |
                                              kLinkChangedEnable.mask() | kHotPlugInterruptEnable.mask();
inline constexpr unsigned kLinkControlStatus2 = 0x30;
inline constexpr Field kFlitModeStatus{"Flit Mode Status", 26, 1};

// The list of extended capabilities.
inline constexpr unsigned kFirstExtended = 0x100;
inline constexpr Field kExtendedId{"Extended Capability ID", 0, 16};
inline constexpr Field kExtendedVersion{"Capability Version", 16, 4};
inline constexpr Field kNextExtended{"Next Capability Offset", 20, 12};
inline constexpr unsigned kAerId = 0x01;
inline constexpr unsigned kSerialNumberId = 0x03;
inline constexpr unsigned kDvsecCapabilityId = 0x23;
inline constexpr unsigned kPhysicalLayer32Id = 0x2A;
inline constexpr unsigned kDoeId = 0x2E;

// A DVSEC's headers (§7.9.6).
inline constexpr unsigned kDvsecHeader1 = 0x04;
inline constexpr Field kDvsecVendor{"DVSEC Vendor ID", 0, 16};
inline constexpr Field kDvsecRevision{"DVSEC Revision", 16, 4};
inline constexpr Field kDvsecLength{"DVSEC Length", 20, 12};
inline constexpr unsigned kDvsecHeader2 = 0x08;
inline constexpr Field kDvsecId{"DVSEC ID", 0, 16};

}  // namespace flitlab::regs::pci
