#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "wire/cci/command.h"
#include "wire/cci/message.h"
#include "wire/layout.h"

// The commands that any component may have (CXL 3.1 §8.2.9.1 to §8.2.9.6).

namespace flitlab::wire::cci {

// Table 8-37.
inline constexpr Command kIdentify{0x0001, "Identify", by::kAll, 0, over::kMessage};
inline constexpr Command kBackgroundStatus{0x0002, "Background Operation Status", by::kAll, 0,
                                           over::kMessage};
inline constexpr Command kGetResponseLimit{0x0003, "Get Response Message Limit", by::kAll, 0, over::kMessage};
inline constexpr Command kSetResponseLimit{0x0004, "Set Response Message Limit", by::kAll, 0, over::kMessage};
inline constexpr Command kAbortBackground{0x0005, "Request Abort Background Operation", by::kAll};
inline constexpr Command kGetEventRecords{0x0100, "Get Event Records", by::kAll};
inline constexpr Command kClearEventRecords{0x0101, "Clear Event Records", by::kAll, effect::kLog};
inline constexpr Command kGetInterruptPolicy{0x0102, "Get Event Interrupt Policy", by::kMemory, 0,
                                             over::kMailbox};
inline constexpr Command kSetInterruptPolicy{
    0x0103, "Set Event Interrupt Policy", by::kMemory, effect::kPolicy, over::kMailbox, 1};
inline constexpr Command kGetMctpPolicy{0x0104, "Get MCTP Event Interrupt Policy", by::kAll, 0,
                                        over::kMessage};
inline constexpr Command kSetMctpPolicy{0x0105, "Set MCTP Event Interrupt Policy", by::kAll, effect::kPolicy,
                                        over::kMessage};
/// Components send it, and none serves it.
inline constexpr Command kEventNotification{0x0106, "Event Notification", 0, 0, over::kMessage};
inline constexpr Command kGetFwInfo{0x0200, "Get FW Info", by::kAll};
inline constexpr Command kTransferFw{0x0201, "Transfer FW", by::kAll,
                                     effect::kConfigAfterColdReset | effect::kConfigAfterReset};
inline constexpr Command kActivateFw{0x0202, "Activate FW", by::kAll, kTransferFw.effects | effect::kConfig};
inline constexpr Command kGetTimestamp{0x0300, "Get Timestamp", by::kAll};
inline constexpr Command kSetTimestamp{0x0301, "Set Timestamp", by::kAll, effect::kPolicy};
inline constexpr Command kGetSupportedLogs{0x0400, "Get Supported Logs", by::kAll};
inline constexpr Command kGetLog{0x0401, "Get Log", by::kAll};
inline constexpr Command kGetLogCapabilities{0x0402, "Get Log Capabilities", by::kAll};
inline constexpr Command kClearLog{0x0403, "Clear Log", by::kAll, effect::kLog};
inline constexpr Command kPopulateLog{0x0404, "Populate Log", by::kAll, effect::kLog};
inline constexpr Command kGetLogSubList{0x0405, "Get Supported Logs Sub-List", by::kAll};
inline constexpr Command kGetSupportedFeatures{0x0500, "Get Supported Features", by::kAll};
inline constexpr Command kGetFeature{0x0501, "Get Feature", by::kAll};
inline constexpr Command kSetFeature{0x0502, "Set Feature", by::kAll, effect::kConfig | effect::kPolicy};

inline constexpr std::array kGenericCommands{kIdentify,
                                             kBackgroundStatus,
                                             kGetResponseLimit,
                                             kSetResponseLimit,
                                             kAbortBackground,
                                             kGetEventRecords,
                                             kClearEventRecords,
                                             kGetInterruptPolicy,
                                             kSetInterruptPolicy,
                                             kGetMctpPolicy,
                                             kSetMctpPolicy,
                                             kEventNotification,
                                             kGetFwInfo,
                                             kTransferFw,
                                             kActivateFw,
                                             kGetTimestamp,
                                             kSetTimestamp,
                                             kGetSupportedLogs,
                                             kGetLog,
                                             kGetLogCapabilities,
                                             kClearLog,
                                             kPopulateLog,
                                             kGetLogSubList,
                                             kGetSupportedFeatures,
                                             kGetFeature,
                                             kSetFeature};

// Information and status.

enum class ComponentType : std::uint8_t { kSwitch = 0, kType3 = 3 };

struct Identity {
  std::uint16_t vendor = 0;
  std::uint16_t device = 0;
  std::uint16_t subsystem_vendor = 0;
  std::uint16_t subsystem = 0;
  std::uint64_t serial = 0;
  std::uint8_t max_message_log2 = kMaxMessageLog2;
  ComponentType type = ComponentType::kSwitch;
  void layout(auto& io) { io(vendor, device, subsystem_vendor, subsystem, serial, max_message_log2, type); }
};

struct BackgroundStatus {
  std::uint8_t progress = 0;  ///< Bit 0: it is running. Bits 7:1: percent.
  std::uint16_t opcode = 0;
  Code code = Code::kSuccess;
  std::uint16_t vendor_status = 0;
  void layout(auto& io) { io(progress, Reserved{1}, opcode, code, vendor_status); }

  [[nodiscard]] bool running() const { return (progress & 1U) != 0; }
  [[nodiscard]] unsigned percent() const { return progress >> 1U; }
};

// Events.

/// Also names an event log.
enum class Severity : std::uint8_t { kInformational, kWarning, kFailure, kFatal };

struct EventRecord {
  static constexpr std::size_t kBytes = 0x80;
  static constexpr std::size_t kDataBytes = 0x50;

  Uuid type{};
  std::uint8_t length = kBytes;
  std::array<std::uint8_t, 3> flags{};  ///< Bits 1:0: its severity.
  std::uint16_t handle = 0;
  std::uint16_t related_handle = 0;
  std::uint64_t timestamp = 0;
  std::array<std::uint8_t, kDataBytes> data{};
  void layout(auto& io) { io(type, length, flags, handle, related_handle, timestamp, Reserved{16}, data); }
};

/// The answer to Get Event Records, whose input is a Severity.
struct EventRecords {
  static constexpr std::size_t kHeaderBytes = 0x20;
  static constexpr std::uint8_t kOverflow = 1;
  static constexpr std::uint8_t kMore = 2;

  std::uint8_t flags = 0;
  std::uint16_t overflows = 0;
  std::uint64_t first_overflow = 0;
  std::uint64_t last_overflow = 0;
  std::vector<EventRecord> records;
  void layout(auto& io) {
    io(flags, Reserved{1}, overflows, first_overflow, last_overflow, count<std::uint16_t>(records),
       Reserved{10}, records);
  }
};

struct ClearEventRecords {
  Severity log = Severity::kInformational;
  std::uint8_t flags = 0;  ///< Bit 0: all of them.
  std::vector<std::uint16_t> handles;
  void layout(auto& io) { io(log, flags, count<std::uint8_t>(handles), Reserved{3}, handles); }
};

/// A byte for each event log, and last for dynamic capacity. Bits 1:0: the mode. Bits 7:4: the message
/// number.
using InterruptPolicy = std::array<std::uint8_t, 5>;

/// In the MCTP policy and in a notification, whose lowest bits are for the event logs.
inline constexpr std::uint16_t kBackgroundCompleted = 0x8000;

// Firmware update.

/// Of a firmware package, or of a feature's data.
enum class TransferAction : std::uint8_t { kFull, kInitiate, kContinue, kEnd, kAbort };

struct FwInfo {
  using Revision = std::array<char, 16>;

  std::uint8_t slots = 0;
  std::uint8_t slot_info = 0;     ///< Bits 2:0: the active one. Bits 5:3: the staged one.
  std::uint8_t capabilities = 0;  ///< Bit 0: online activation.
  std::array<Revision, 4> revisions{};
  void layout(auto& io) { io(slots, slot_info, capabilities, Reserved{13}, revisions); }
};

struct TransferFw {
  static constexpr std::size_t kUnit = 128;

  TransferAction action = TransferAction::kFull;
  std::uint8_t slot = 0;
  std::uint32_t offset = 0;  ///< In units.
  Bytes data;
  void layout(auto& io) { io(action, slot, Reserved{2}, offset, Reserved{0x78}, Rest{data}); }
};

struct ActivateFw {
  enum class Action : std::uint8_t { kOnline, kOnReset };

  Action action = Action::kOnline;
  std::uint8_t slot = 0;
  void layout(auto& io) { io(action, slot); }
};

// Logs.

inline constexpr Uuid kCommandEffectsLog = uuid("0da9c0b5-bf41-4b78-8f79-96b1623b3f17");
inline constexpr Uuid kVendorDebugLog = uuid("5e1819d9-11a9-400c-811f-d60719403d86");
inline constexpr Uuid kStateDumpLog = uuid("b3fab4cf-01b6-4332-943e-5e9962f23567");

struct SupportedLog {
  Uuid id{};
  std::uint32_t size = 0;
  void layout(auto& io) { io(id, size); }
};

struct SupportedLogs {
  std::vector<SupportedLog> logs;
  void layout(auto& io) { io(count<std::uint16_t>(logs), Reserved{6}, logs); }
};

struct GetLogSubList {
  std::uint8_t most = 0;
  std::uint8_t first = 0;
  void layout(auto& io) { io(most, first); }
};

struct LogSubList {
  std::uint16_t total = 0;
  std::uint8_t first = 0;
  std::vector<SupportedLog> logs;
  void layout(auto& io) { io(count<std::uint8_t>(logs), Reserved{1}, total, first, Reserved{3}, logs); }
};

struct GetLog {
  Uuid id{};
  std::uint32_t offset = 0;
  std::uint32_t length = 0;
  void layout(auto& io) { io(id, offset, length); }
};

/// Table 8-77, for a dump that Populate Log has made.
struct StateDump {
  std::uint64_t timestamp = 0;
  Bytes data;
  void layout(auto& io) { io(count<std::uint32_t>(data), Reserved{4}, timestamp, Reserved{0x30}, data); }
};

// Features.

struct GetSupportedFeatures {
  std::uint32_t bytes = 0;
  std::uint16_t first = 0;
  void layout(auto& io) { io(bytes, first, Reserved{2}); }
};

struct SupportedFeature {
  static constexpr std::size_t kBytes = 0x30;
  // Attributes.
  static constexpr std::uint32_t kChangeable = 0x01;
  static constexpr std::uint32_t kSurvivesFwUpdate = 0x10;
  static constexpr std::uint32_t kHasDefault = 0x20;

  Uuid id{};
  std::uint16_t index = 0;
  std::uint16_t get_size = 0;
  std::uint16_t set_size = 0;
  std::uint32_t attributes = 0;
  std::uint8_t get_version = 0;
  std::uint8_t set_version = 0;
  std::uint16_t effects = 0;
  void layout(auto& io) {
    io(id, index, get_size, set_size, attributes, get_version, set_version, effects, Reserved{18});
  }
};

struct SupportedFeatures {
  static constexpr std::size_t kHeaderBytes = 8;

  std::uint16_t total = 0;
  std::vector<SupportedFeature> features;
  void layout(auto& io) { io(count<std::uint16_t>(features), total, Reserved{4}, features); }
};

struct GetFeature {
  enum class Selection : std::uint8_t { kCurrent, kDefault, kSaved };

  Uuid id{};
  std::uint16_t offset = 0;
  std::uint16_t bytes = 0;
  Selection selection = Selection::kCurrent;
  void layout(auto& io) { io(id, offset, bytes, selection); }
};

struct SetFeature {
  static constexpr std::uint32_t kSave = 8;

  Uuid id{};
  std::uint32_t flags = 0;  ///< Bits 2:0: a TransferAction.
  std::uint16_t offset = 0;
  std::uint8_t version = 0;
  Bytes data;
  void layout(auto& io) { io(id, flags, offset, version, Reserved{9}, Rest{data}); }
};

}  // namespace flitlab::wire::cci
