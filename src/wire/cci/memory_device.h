#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "base/ids.h"
#include "wire/cci/command.h"
#include "wire/layout.h"

// The commands of a memory device (CXL 3.1 §8.2.9.9). Capacities are in units of 256 MiB.

namespace flitlab::wire::cci {

inline constexpr Command kIdentifyMemoryDevice{0x4000, "Identify Memory Device", by::kMemory};
inline constexpr Command kGetPartitionInfo{0x4100, "Get Partition Info", by::kMemory};
inline constexpr Command kSetPartitionInfo{
    0x4101, "Set Partition Info", by::kMemory,
    effect::kConfigAfterColdReset | effect::kConfigAfterReset | effect::kConfig | effect::kData};
inline constexpr Command kGetLsa{0x4102, "Get LSA", by::kMemory};
inline constexpr Command kSetLsa{0x4103, "Set LSA", by::kMemory, effect::kConfig | effect::kData};
inline constexpr Command kGetHealthInfo{0x4200, "Get Health Info", by::kMemory | by::kMld};
inline constexpr Command kGetAlertConfig{0x4201, "Get Alert Configuration", by::kMemory};
inline constexpr Command kSetAlertConfig{0x4202, "Set Alert Configuration", by::kMemory, effect::kPolicy};
inline constexpr Command kGetShutdownState{0x4203, "Get Shutdown State", by::kMemory};
inline constexpr Command kSetShutdownState{0x4204, "Set Shutdown State", by::kMemory, effect::kPolicy,
                                           over::kMailbox};
inline constexpr Command kGetPoisonList{0x4300, "Get Poison List", by::kMemory};
inline constexpr Command kInjectPoison{0x4301, "Inject Poison", by::kMemory, effect::kData, over::kMailbox};
inline constexpr Command kClearPoison{0x4302, "Clear Poison", by::kMemory, effect::kData};
inline constexpr Command kGetScanCapabilities{0x4303, "Get Scan Media Capabilities", by::kMemory};
inline constexpr Command kScanMedia{0x4304, "Scan Media", by::kMemory,
                                    effect::kBackground | effect::kAbortable};
inline constexpr Command kGetScanResults{0x4305, "Get Scan Media Results", by::kMemory};
inline constexpr Command kSanitize{0x4400, "Sanitize", by::kMemory,
                                   effect::kData | effect::kSecurity | effect::kBackground};
inline constexpr Command kSecureErase{0x4401, "Secure Erase", by::kMemory, effect::kData | effect::kSecurity};

inline constexpr std::array kMemoryDeviceCommands{kIdentifyMemoryDevice,
                                                  kGetPartitionInfo,
                                                  kSetPartitionInfo,
                                                  kGetLsa,
                                                  kSetLsa,
                                                  kGetHealthInfo,
                                                  kGetAlertConfig,
                                                  kSetAlertConfig,
                                                  kGetShutdownState,
                                                  kSetShutdownState,
                                                  kGetPoisonList,
                                                  kInjectPoison,
                                                  kClearPoison,
                                                  kGetScanCapabilities,
                                                  kScanMedia,
                                                  kGetScanResults,
                                                  kSanitize,
                                                  kSecureErase};

struct MemoryIdentity {
  std::array<std::uint8_t, 16> firmware_revision{};
  std::uint64_t total = 0;
  std::uint64_t volatile_only = 0;
  std::uint64_t persistent_only = 0;
  std::uint64_t partition_alignment = 0;
  std::array<std::uint16_t, 4> event_log_sizes{};  ///< By Severity.
  std::uint32_t lsa_bytes = 0;
  std::uint16_t poison_list_records = 0;  ///< The low two of its three bytes.
  std::uint16_t inject_poison_limit = 0;
  std::uint8_t poison_capabilities = 0;
  std::uint8_t qos_capabilities = 0;
  std::uint16_t dynamic_capacity_log_size = 0;
  void layout(auto& io) {
    io(firmware_revision, total, volatile_only, persistent_only, partition_alignment, event_log_sizes,
       lsa_bytes, poison_list_records, Reserved{1}, inject_poison_limit, poison_capabilities,
       qos_capabilities, dynamic_capacity_log_size);
  }
};

// Capacity and labels.

struct PartitionInfo {
  std::uint64_t active_volatile = 0;
  std::uint64_t active_persistent = 0;
  std::uint64_t next_volatile = 0;
  std::uint64_t next_persistent = 0;
  void layout(auto& io) { io(active_volatile, active_persistent, next_volatile, next_persistent); }
};

struct SetPartitionInfo {
  static constexpr std::uint8_t kImmediate = 1;
  std::uint64_t volatile_capacity = 0;
  std::uint8_t flags = 0;
  void layout(auto& io) { io(volatile_capacity, flags); }
};

struct GetLsa {
  std::uint32_t offset = 0;
  std::uint32_t length = 0;
  void layout(auto& io) { io(offset, length); }
};

struct SetLsa {
  std::uint32_t offset = 0;
  Bytes data;
  void layout(auto& io) { io(offset, Reserved{4}, Rest{data}); }
};

// Health and alerts. Temperatures are in degrees Celsius, and life in percent.

struct HealthInfo {
  enum Level : std::uint8_t { kNormal, kWarning, kCritical };
  static constexpr Field kLifeLevel{"Life Used", 0, 2};
  static constexpr Field kTemperatureLevel{"Device Temperature", 2, 2};

  std::uint8_t health_status = 0;
  std::uint8_t media_status = 0;
  std::uint8_t additional_status = 0;
  std::uint8_t life_used = 0;
  std::int16_t temperature = 0;
  std::uint32_t dirty_shutdowns = 0;
  std::uint32_t corrected_volatile = 0;
  std::uint32_t corrected_persistent = 0;
  void layout(auto& io) {
    io(health_status, media_status, additional_status, life_used, temperature, dirty_shutdowns,
       corrected_volatile, corrected_persistent);
  }
};

namespace alert {
inline constexpr std::uint8_t kLife = 1;
inline constexpr std::uint8_t kOverTemperature = 2;
inline constexpr std::uint8_t kUnderTemperature = 4;
inline constexpr std::uint8_t kCorrectedErrors = 8 | 16;
}  // namespace alert

struct AlertConfig {
  std::uint8_t valid = 0;  ///< Of `alert`, as is the next.
  std::uint8_t programmable = 0;
  std::uint8_t life_critical = 0;
  std::uint8_t life_warning = 0;
  std::int16_t over_critical = 0;
  std::int16_t under_critical = 0;
  std::int16_t over_warning = 0;
  std::int16_t under_warning = 0;
  std::uint16_t volatile_errors_warning = 0;
  std::uint16_t persistent_errors_warning = 0;
  void layout(auto& io) {
    io(valid, programmable, life_critical, life_warning, over_critical, under_critical, over_warning,
       under_warning, volatile_errors_warning, persistent_errors_warning);
  }
};

struct SetAlertConfig {
  std::uint8_t valid = 0;  ///< Of `alert`, as is the next.
  std::uint8_t enable = 0;
  std::uint8_t life_warning = 0;
  std::int16_t over_warning = 0;
  std::int16_t under_warning = 0;
  std::uint16_t volatile_errors_warning = 0;
  std::uint16_t persistent_errors_warning = 0;
  void layout(auto& io) {
    io(valid, enable, life_warning, Reserved{1}, over_warning, under_warning, volatile_errors_warning,
       persistent_errors_warning);
  }
};

// Media and poison. The low six bits of an address are flags, or reserved.

struct MediaRange {
  static constexpr std::uint64_t kRestart = 1;  ///< In the address, for Get Poison List.
  std::uint64_t address = 0;
  std::uint64_t lines = 0;
  void layout(auto& io) { io(address, lines); }
  bool operator==(const MediaRange&) const = default;
};

struct MediaError {
  static constexpr std::size_t kBytes = 16;
  enum Source : std::uint8_t { kExternal = 1, kInjected = 3 };
  std::uint64_t address = 0;  ///< Bits 2:0: its Source.
  std::uint32_t lines = 1;
  void layout(auto& io) { io(address, lines, Reserved{4}); }
};

/// Of PoisonList and ScanResults alike.
inline constexpr std::size_t kMediaErrorsHeaderBytes = 0x20;

struct PoisonList {
  static constexpr std::uint8_t kMore = 1;
  static constexpr std::uint8_t kOverflow = 2;
  static constexpr std::uint8_t kScanning = 4;
  static constexpr std::uint8_t kRestartAck = 8;
  std::uint8_t flags = 0;
  std::uint64_t overflow_timestamp = 0;
  std::vector<MediaError> records;
  void layout(auto& io) {
    io(flags, Reserved{1}, overflow_timestamp, count<std::uint16_t>(records), Reserved{0x14}, records);
  }
};

struct ClearPoison {
  std::uint64_t address = 0;
  Line data{};
  void layout(auto& io) { io(address, data); }
};

struct ScanMedia {
  static constexpr std::uint8_t kNoEventLog = 1;
  MediaRange range;
  std::uint8_t flags = 0;
  void layout(auto& io) { io(range, flags); }
};

struct ScanResults {
  static constexpr std::uint8_t kMore = 1;
  static constexpr std::uint8_t kStoppedPrematurely = 2;
  MediaRange restart;
  std::uint8_t flags = 0;
  std::vector<MediaError> records;
  void layout(auto& io) {
    io(restart, flags, Reserved{1}, count<std::uint16_t>(records), Reserved{0x0C}, records);
  }
};

// What follows the common part of an event record (§8.2.9.2.1).

struct GeneralMediaEvent {
  static constexpr Uuid kType = uuid("fbcd0a77-c260-417f-85a9-088b1621eba6");
  static constexpr std::uint64_t kVolatile = 1;  ///< In the address.
  static constexpr std::uint8_t kUncorrectable = 1;
  static constexpr std::uint8_t kListOverflow = 4;
  enum class Transaction : std::uint8_t { kHostWrite = 2, kScan = 3, kInjection = 4 };

  std::uint64_t address = 0;
  std::uint8_t descriptor = kUncorrectable;
  std::uint8_t event_type = 0;  ///< Media ECC Error.
  Transaction transaction{};
  void layout(auto& io) { io(address, descriptor, event_type, transaction); }
};

struct MemoryModuleEvent {
  static constexpr Uuid kType = uuid("fe927475-dd59-4339-a586-79bab113b774");
  enum class Change : std::uint8_t { kLifeUsed = 2, kTemperature = 3 };

  Change change{};
  HealthInfo health;
  void layout(auto& io) { io(change, health); }
};

}  // namespace flitlab::wire::cci
