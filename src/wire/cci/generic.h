#pragma once

#include <array>
#include <cstdint>

#include "wire/cci/command.h"
#include "wire/cci/message.h"
#include "wire/layout.h"

// The commands that any component may have (CXL 3.1 §8.2.9.1 to §8.2.9.6).

namespace flitlab::wire::cci {

inline constexpr Command kIdentify{0x0001, "Identify", by::kAll, 0, over::kMessage};
inline constexpr Command kBackgroundStatus{0x0002, "Background Operation Status", by::kAll, 0,
                                           over::kMessage};
inline constexpr Command kGetEventRecords{0x0100, "Get Event Records", by::kAll};
inline constexpr Command kClearEventRecords{0x0101, "Clear Event Records", by::kAll, effect::kLog};

inline constexpr std::array kGenericCommands{kIdentify, kBackgroundStatus, kGetEventRecords,
                                             kClearEventRecords};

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

/// Also names an event log.
enum class Severity : std::uint8_t { kInformational, kWarning, kFailure, kFatal };

struct EventRecord {
  static constexpr std::size_t kDataBytes = 0x50;

  Uuid type{};
  std::uint8_t length = 0x80;
  std::array<std::uint8_t, 3> flags{};  ///< Bits 1:0: its severity.
  std::uint16_t handle = 0;
  std::uint16_t related_handle = 0;
  std::uint64_t timestamp = 0;
  std::array<std::uint8_t, kDataBytes> data{};
  void layout(auto& io) { io(type, length, flags, handle, related_handle, timestamp, Reserved{16}, data); }
};

/// The answer to Get Event Records, whose input is a Severity.
struct EventRecords {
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

}  // namespace flitlab::wire::cci
