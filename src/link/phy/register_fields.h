#pragma once

#include <array>
#include <cstdint>

#include "base/field.h"
#include "base/ids.h"
#include "wire/ordered_set.h"

/// The fields of the registers that steer training and report it.
namespace flitlab::phy::register_fields {

// Link Capabilities (PCIe 6.2 §7.5.3.6).
inline constexpr Field kMaxSpeed{"Max Link Speed", 0, 4};
inline constexpr Field kMaxWidth{"Maximum Link Width", 4, 6};
inline constexpr Field kActiveReporting{"Data Link Layer Link Active Reporting Capable", 20, 1};
inline constexpr Field kBandwidthNotification{"Link Bandwidth Notification Capability", 21, 1};
inline constexpr Field kAspmOptionality{"ASPM Optionality Compliance", 22, 1};
inline constexpr Field kPortNumber{"Port Number", 24, 8};

// Link Control and Link Status (§7.5.3.7, §7.5.3.8).
inline constexpr Field kAspmControl{"ASPM Control", 0, 2};
inline constexpr Field kRetrainLink{"Retrain Link", 5, 1};
inline constexpr Field kCommonClock{"Common Clock Configuration", 6, 1};
inline constexpr Field kFlitModeDisable{"Flit Mode Disable", 13, 1};
inline constexpr Field kCurrentSpeed{"Current Link Speed", 16, 4};
inline constexpr Field kLinkTraining{"Link Training", 27, 1};
inline constexpr Field kSlotClock{"Slot Clock Configuration", 28, 1};
inline constexpr Field kBandwidthManagement{"Link Bandwidth Management Status", 30, 1};

// Link Capabilities 2, Link Control 2 and Link Status 2 (§7.5.3.18 to §7.5.3.20).
inline constexpr Field kSpeedsVector{"Supported Link Speeds Vector", 1, 7};
inline constexpr Field kRetimerDetection{"Retimer and Two Retimers Presence Detect Supported", 23, 2};
inline constexpr Field kEqualized8{"Equalization 8.0 GT/s Complete, and Phases 1 to 3 Successful", 17, 4};
inline constexpr Field kRetimer{"Retimer Presence Detected", 22, 1};
inline constexpr Field kTwoRetimers{"Two Retimers Presence Detected", 23, 1};
inline constexpr Field kFlitModeStatus{"Flit Mode Status", 26, 1};

// The 32.0 GT/s capability (§7.7.6). The first two fields mean "supported" in one register, "disable" in
// another.
inline constexpr Field kEqualizationBypass{"Equalization Bypass to Highest NRZ Rate", 0, 1};
inline constexpr Field kNoEqualization{"No Equalization Needed", 1, 1};
inline constexpr Field kUsagePcie{"Modified TS Usage Mode 0 Supported", 8, 1};
inline constexpr Field kUsageAlternate{"Modified TS Usage Mode 2 Supported", 10, 1};
inline constexpr Field kUsageSelected{"Modified TS Usage Mode Selected", 8, 3};
inline constexpr Field kEqualized32{"Equalization 32.0 GT/s Complete, and Phases 1 to 3 Successful", 0, 4};
inline constexpr Field kModifiedReceived{"Modified TS Received", 5, 1};
inline constexpr Field kReceivedBehavior{"Received Enhanced Link Behavior Control", 6, 2};
inline constexpr Field kNegotiationStatus{"Alternate Protocol Negotiation Status", 24, 2};
inline constexpr auto kAlternateProtocol = raw(wire::ModifiedFields::Usage::kAlternateProtocol);

// Flex Bus Port Capability, Control and Status (CXL 3.1 §8.2.1.3), whose order is not that of the Modified
// TS.
struct FlexBit {
  unsigned in_register;
  std::uint32_t on_wire;
};
inline constexpr auto kFlexBits = std::to_array<FlexBit>({{0, wire::flex::kCache},
                                                          {1, wire::flex::kIo},
                                                          {2, wire::flex::kMem},
                                                          {3, wire::flex::kSyncBypass},
                                                          {5, wire::flex::kVh},
                                                          {6, wire::flex::kMld},
                                                          {13, wire::flex::kLatencyOptimized},
                                                          {14, wire::flex::kPbr}});
inline constexpr Field kDisableRcdTraining{"Disable_RCD_Training", 7, 1};
inline constexpr Field kRetimersPresent{"Retimer1_Present and Retimer2_Present", 8, 2};
inline constexpr Field kIoThrottle{"CXL.io_Throttle_Required_at_64GT/s", 15, 1};
inline constexpr Field kNopHint{"NOP_Hint_Capable, or NOP_Hint_Enable", 0, 1};
inline constexpr Field kUpperHalf{"Flex Bus Port Capability, or Status", 16, 16};

constexpr std::uint32_t to_register(std::uint32_t on_wire) {
  std::uint32_t bits = 0;
  for (const FlexBit& bit : kFlexBits) bits |= (on_wire & bit.on_wire) != 0 ? 1U << bit.in_register : 0;
  return bits;
}

constexpr std::uint32_t to_wire(std::uint32_t in_register) {
  std::uint32_t bits = 0;
  for (const FlexBit& bit : kFlexBits) bits |= ((in_register >> bit.in_register) & 1U) != 0 ? bit.on_wire : 0;
  return bits;
}

}  // namespace flitlab::phy::register_fields
