#pragma once

#include <cstdint>

#include "base/field.h"

/// CXL's DVSECs and component registers, for both hardware and software. Offsets name whole DWORDs from the
/// start of their structure, and fields count within them.
namespace flitlab::regs::cxl {

inline constexpr unsigned kVendor = 0x1E98;

/// CXL 2.0 Table 124.
enum class Dvsec : std::uint8_t {
  kDevice = 0,
  kPortExtensions = 3,
  kGpfPort = 4,
  kGpfDevice = 5,
  kFlexBus = 7,
  kRegisterLocator = 8,
  kMld = 9,
};

/// The low DWORD of a base, a size or a skip keeps only these bits.
inline constexpr Field kAddressLow{"Bits 31:28", 28, 4};

constexpr std::uint64_t join(std::uint32_t high, std::uint32_t low) {
  return std::uint64_t{high} << 32U | (low & kAddressLow.mask());
}

// The device's DVSEC (CXL 2.0 §8.1.3).
inline constexpr unsigned kDeviceCapability = 0x08;
inline constexpr Field kCacheCapable{"Cache_Capable", 16, 1};
inline constexpr Field kIoCapable{"IO_Capable", 17, 1};
inline constexpr Field kMemCapable{"Mem_Capable", 18, 1};
inline constexpr Field kMemHwInitMode{"Mem_HwInit_Mode", 19, 1};
inline constexpr Field kHdmCount{"HDM_Count", 20, 2};
inline constexpr Field kMldCapable{"Multiple Logical Device", 29, 1};
inline constexpr Field kViralCapable{"Viral_Capable", 30, 1};
inline constexpr unsigned kDeviceControl = 0x0C;
inline constexpr Field kCacheEnable{"Cache_Enable", 0, 1};
inline constexpr Field kIoEnable{"IO_Enable", 1, 1};
inline constexpr Field kMemEnable{"Mem_Enable", 2, 1};
inline constexpr Field kViralEnable{"Viral_Enable", 14, 1};
/// Beside Control in a device, and beside the DVSEC ID in a port's extensions.
inline constexpr Field kViralStatus{"Viral_Status", 30, 1};
inline constexpr unsigned kDeviceLock = 0x14;
inline constexpr Field kConfigLock{"CONFIG_LOCK", 0, 1};
inline constexpr Field kCacheSizeUnit{"Cache Size Unit", 16, 4};
inline constexpr Field kCacheSize{"Cache Size", 24, 8};
inline constexpr unsigned kRangeSizeHigh = 0x18;
inline constexpr unsigned kRangeSizeLow = 0x1C;
inline constexpr Field kMemoryInfoValid{"Memory_Info_Valid", 0, 1};
inline constexpr Field kMemoryActive{"Memory_Active", 1, 1};
inline constexpr unsigned kRangeBaseHigh = 0x20;
inline constexpr unsigned kRangeBaseLow = 0x24;

// A port's extensions (CXL 2.0 §8.1.5).
inline constexpr unsigned kPortControl = 0x0C;
inline constexpr Field kUnmaskSbr{"Unmask SBR", 0, 1};
inline constexpr Field kUnmaskLinkDisable{"Unmask Link Disable", 1, 1};

// The MLD DVSEC (CXL 2.0 §8.1.10).
inline constexpr Field kLdsSupported{"Number of LDs Supported", 16, 16};
inline constexpr unsigned kHotResetVector = 0x0C;

// The Flex Bus Port DVSEC (CXL 2.0 §8.2.1.3).
inline constexpr unsigned kFlexBusControlStatus = 0x0C;
inline constexpr Field kCacheEnabled{"Cache_Enabled", 16, 1};
inline constexpr Field kIoEnabled{"IO_Enabled", 17, 1};
inline constexpr Field kMemEnabled{"Mem_Enabled", 18, 1};
inline constexpr Field kVhEnabled{"68B Flit and VH Enabled", 21, 1};

// The Register Locator DVSEC (CXL 2.0 §8.1.9): two DWORDs for each block.
inline constexpr unsigned kFirstLocator = 0x0C;
inline constexpr Field kBlockBar{"Register BIR", 0, 3};
inline constexpr Field kBlockId{"Register Block Identifier", 8, 8};
inline constexpr Field kBlockOffsetLow{"Register Block Offset Low", 16, 16};
inline constexpr unsigned kComponentBlock = 1;
inline constexpr unsigned kDeviceBlock = 3;

// Component registers (CXL 2.0 §8.2.4, §8.2.5). The CXL.cache and CXL.mem range starts with a header, and one
// DWORD for each capability.
inline constexpr unsigned kCacheMemRange = 0x1000;
inline constexpr unsigned kArbMuxRange = 0xE000;
inline constexpr Field kCapabilityId{"CXL_Capability_ID", 0, 16};
inline constexpr Field kCapabilityVersion{"CXL_Capability_Version", 16, 4};
inline constexpr Field kCapabilityPointer{"Capability Pointer", 20, 12};
inline constexpr Field kCacheMemVersion{"CXL_Cache_Mem_Version", 20, 4};
inline constexpr Field kArraySize{"Array_Size", 24, 8};
enum class Capability : std::uint8_t {
  kHeader = 1,
  kRas = 2,
  kLink = 4,
  kHdm = 5,
  kSnoopFilter = 8,
  kCacheIdRouteTable = 13,
  kCacheIdDecoder = 14
};

/// The HDM Decoder capability structure (CXL 3.1 §8.2.4.20).
namespace hdm {

inline constexpr unsigned kCapability = 0x00;
inline constexpr Field kDecoderCount{"Decoder Count", 0, 4};
inline constexpr Field kTargetCount{"Target Count", 4, 4};
inline constexpr Field kInterleavesLowBits{"A11to8 Interleave Capable", 8, 1};
inline constexpr Field kInterleavesHighBits{"A14to12 Interleave Capable", 9, 1};
inline constexpr Field kPoisonCapable{"Poison On Decode Error Capability", 10, 1};
inline constexpr Field kThreeWayCapable{"3, 6, 12 Way Interleave Capable", 11, 1};
inline constexpr Field kSixteenWayCapable{"16 Way Interleave Capable", 12, 1};
inline constexpr Field kNxmCapable{"MemData-NXM Capable", 20, 1};

constexpr unsigned decoder_count(std::uint32_t capability) {
  const auto code = static_cast<unsigned>(kDecoderCount.get(capability));
  return code == 0 ? 1 : code <= 8 ? 2 * code : 4 * code - 16;
}

inline constexpr unsigned kGlobalControl = 0x04;
inline constexpr Field kPoisonEnable{"Poison On Decode Error Enable", 0, 1};
inline constexpr Field kDecoderEnable{"HDM Decoder Enable", 1, 1};

inline constexpr unsigned kFirstDecoder = 0x10;
inline constexpr unsigned kDecoderBytes = 0x20;

// From the start of a decoder.
inline constexpr unsigned kBaseLow = 0x00;
inline constexpr unsigned kBaseHigh = 0x04;
inline constexpr unsigned kSizeLow = 0x08;
inline constexpr unsigned kSizeHigh = 0x0C;
inline constexpr unsigned kControl = 0x10;
inline constexpr unsigned kTargetsLow = 0x14;  ///< In a device, this and the next are the DPA skip.
inline constexpr unsigned kTargetsHigh = 0x18;

inline constexpr Field kGranularity{"Interleave Granularity", 0, 4};
inline constexpr Field kWays{"Interleave Ways", 4, 4};
inline constexpr Field kLockOnCommit{"Lock On Commit", 8, 1};
inline constexpr Field kCommit{"Commit", 9, 1};
inline constexpr Field kCommitted{"Committed", 10, 1};
inline constexpr Field kErrorNotCommitted{"Error Not Committed", 11, 1};
inline constexpr Field kHostOnlyCoherent{"Target Range Type", 12, 1};

}  // namespace hdm
}  // namespace flitlab::regs::cxl
