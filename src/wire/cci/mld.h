#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "wire/cci/command.h"
#include "wire/layout.h"

// The FM API's commands for an MLD itself (CXL 3.1 §7.6.7.4).

namespace flitlab::wire::cci {

inline constexpr Command kGetLdInfo{0x5400, "Get LD Info", by::kMld};
inline constexpr Command kGetLdAllocations{0x5401, "Get LD Allocations", by::kMld};
inline constexpr Command kSetLdAllocations{
    0x5402, "Set LD Allocations", by::kMld,
    effect::kConfigAfterColdReset | effect::kConfigAfterReset | effect::kConfig | effect::kData};
inline constexpr Command kGetQosControl{0x5403, "Get QoS Control", by::kMld};
inline constexpr Command kSetQosControl{0x5404, "Set QoS Control", by::kMld, effect::kPolicy};
inline constexpr Command kGetQosStatus{0x5405, "Get QoS Status", by::kMld};
inline constexpr Command kGetQosAllocatedBw{0x5406, "Get QoS Allocated BW", by::kMld};
inline constexpr Command kSetQosAllocatedBw{0x5407, "Set QoS Allocated BW", by::kMld, effect::kPolicy};
inline constexpr Command kGetQosBwLimit{0x5408, "Get QoS BW Limit", by::kMld};
inline constexpr Command kSetQosBwLimit{0x5409, "Set QoS BW Limit", by::kMld, effect::kPolicy};

inline constexpr std::array kMldCommands{
    kGetLdInfo,    kGetLdAllocations,  kSetLdAllocations,  kGetQosControl, kSetQosControl,
    kGetQosStatus, kGetQosAllocatedBw, kSetQosAllocatedBw, kGetQosBwLimit, kSetQosBwLimit};

/// QoS telemetry that an MLD may have, and have enabled.
inline constexpr std::uint8_t kEgressPortCongestion = 1;
inline constexpr std::uint8_t kThroughputReduction = 2;

struct LdInfo {
  std::uint64_t memory_size = 0;
  std::uint16_t lds = 0;
  std::uint8_t qos_capability = 0;
  void layout(auto& io) { io(memory_size, lds, qos_capability); }
};

/// In units of the MLD's granularity.
struct LdAllocation {
  std::uint64_t range1 = 0;
  std::uint64_t range2 = 0;
  void layout(auto& io) { io(range1, range2); }
};

struct GetLdAllocations {
  std::uint8_t start = 0;
  std::uint8_t limit = 0;
  void layout(auto& io) { io(start, limit); }
};

struct LdAllocations {
  std::uint8_t lds = 0;
  std::uint8_t granularity = 0;  ///< 256 MiB, shifted left by this.
  std::uint8_t start = 0;
  std::vector<LdAllocation> list;
  void layout(auto& io) { io(lds, granularity, start, count<std::uint8_t>(list), list); }
};

/// Its answer has the same layout, with what was granted.
struct SetLdAllocations {
  std::uint8_t start = 0;
  std::vector<LdAllocation> list;
  void layout(auto& io) { io(count<std::uint8_t>(list), start, Reserved{2}, list); }
};

struct QosControl {
  std::uint8_t telemetry = 0;  ///< As LdInfo::qos_capability.
  std::uint8_t moderate_percent = 10;
  std::uint8_t severe_percent = 25;
  std::uint8_t sample_interval = 8;  ///< In nanoseconds.
  std::uint16_t req_cmp_basis = 0;
  std::uint8_t collection_interval = 64;  ///< In nanoseconds.
  void layout(auto& io) {
    io(telemetry, moderate_percent, severe_percent, sample_interval, req_cmp_basis, collection_interval);
  }
};

struct GetQosFractions {
  std::uint8_t lds = 0;
  std::uint8_t start = 0;
  void layout(auto& io) { io(lds, start); }
};

/// Allocations or limits, each in 256ths.
struct QosFractions {
  std::uint8_t start = 0;
  std::vector<std::uint8_t> list;
  void layout(auto& io) { io(count<std::uint8_t>(list), start, list); }
};

}  // namespace flitlab::wire::cci
