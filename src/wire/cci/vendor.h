#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "wire/cci/command.h"
#include "wire/layout.h"

// Our switch's own commands. docs/switch-management.md tells what each does.

namespace flitlab::wire::cci {

inline constexpr Command kSetMrd{0xC100, "Set MRD", by::kSwitch, effect::kConfig, over::kManager};
inline constexpr Command kGetMrd{0xC101, "Get MRD", by::kSwitch, 0, over::kManager};
inline constexpr Command kStageMrd{0xC102, "Stage MRD", by::kSwitch, 0, over::kManager};
inline constexpr Command kCommitGroup{0xC103, "Commit Group", by::kSwitch, effect::kConfig, over::kManager};
inline constexpr Command kAbortGroup{0xC104, "Abort Group", by::kSwitch, 0, over::kManager};
inline constexpr Command kAccessRegisters{0xC105, "Access Registers", by::kSwitch, effect::kConfig,
                                          over::kManager};
inline constexpr Command kGetHealth{0xC106, "Get Health Report", by::kSwitch, 0, over::kManager};
inline constexpr Command kPrepareForReset{0xC107, "Prepare for Reset", by::kSwitch, effect::kConfig,
                                          over::kManager};
inline constexpr Command kReset{0xC108, "Reset", by::kSwitch, effect::kConfig, over::kManager};
inline constexpr Command kResume{0xC109, "Resume", by::kSwitch, effect::kConfig, over::kManager};
inline constexpr Command kStopDevices{0xC10A, "Stop Devices", by::kSwitch, effect::kConfig, over::kManager};

inline constexpr std::array kVendorCommands{kSetMrd,     kGetMrd,          kStageMrd,   kCommitGroup,
                                            kAbortGroup, kAccessRegisters, kGetHealth,  kPrepareForReset,
                                            kReset,      kResume,          kStopDevices};

struct MrdEntry {
  static constexpr std::size_t kBytes = 24;
  enum class Action : std::uint8_t { kSet, kRemove };

  std::uint64_t base = 0;
  std::uint64_t target_base = 0;
  std::uint16_t exponent = 0;   ///< The size is two to this power.
  std::uint16_t target = 0;     ///< The Port Number of a vPPB.
  std::uint8_t attributes = 0;  ///< Bit 0: writable. Bit 1: secure. Bit 2: cacheable.
  std::uint8_t vcs = 0;
  Action action = Action::kSet;
  void layout(auto& io) { io(base, target_base, exponent, target, attributes, vcs, action, Reserved{1}); }
  bool operator==(const MrdEntry&) const = default;
};

/// The input of Set MRD, which has no use for `group`, and of Stage MRD.
struct MrdBatch {
  static constexpr std::size_t kHeaderBytes = 4;
  std::uint16_t group = 0;
  std::vector<MrdEntry> entries;
  void layout(auto& io) { io(count<std::uint16_t>(entries), group, entries); }
};

/// The input of Commit Group and Abort Group.
struct Group {
  static constexpr std::uint16_t kAny = 0;  ///< To abort what a manager has left behind.
  std::uint16_t id = kAny;
  void layout(auto& io) { io(id); }
};

struct GetMrd {
  std::uint64_t from = 0;  ///< The first MRD covers this address, or lies above it.
  std::uint16_t limit = 1;
  std::uint8_t vcs = 0;
  void layout(auto& io) { io(from, limit, vcs, Reserved{1}); }
};

struct MrdList {
  static constexpr std::size_t kHeaderBytes = 8;
  std::uint32_t total = 0;  ///< In the table.
  std::vector<MrdEntry> entries;
  void layout(auto& io) { io(total, count<std::uint16_t>(entries), Reserved{2}, entries); }
};

struct RegisterAccess {
  static constexpr std::uint8_t kUpstreamPort = 0xFF;
  enum class Space : std::uint8_t { kConfiguration, kComponent };

  std::uint8_t vcs = 0;
  std::uint8_t vppb = kUpstreamPort;
  Space space = Space::kConfiguration;
  std::uint8_t write = 0;
  std::uint32_t offset = 0;
  std::uint32_t value = 0;
  void layout(auto& io) { io(vcs, vppb, space, write, offset, value); }
};

/// Its answer has the same layout, with the values read.
struct RegisterBatch {
  std::vector<RegisterAccess> accesses;
  void layout(auto& io) { io(count<std::uint16_t>(accesses), Reserved{2}, accesses); }
};

struct Health {
  struct Link {
    enum class State : std::uint8_t { kUp, kDown, kNoSignal };
    std::uint8_t port = 0;
    State state = State::kUp;
    void layout(auto& io) { io(port, state); }
  };

  std::uint64_t tlb_lookups = 0;  ///< These two are of the last second.
  std::uint64_t tlb_misses = 0;
  std::uint64_t filter_lookups = 0;
  std::uint64_t filter_hits = 0;
  // MCTP errors.
  std::uint32_t bad_checksum = 0;
  std::uint32_t invalid_type = 0;
  std::uint32_t malformed = 0;
  std::uint32_t incomplete = 0;
  std::vector<Link> links;
  void layout(auto& io) {
    io(tlb_lookups, tlb_misses, filter_lookups, filter_hits, bad_checksum, invalid_type, malformed,
       incomplete, count<std::uint16_t>(links), Reserved{2}, links);
  }
};

/// The answer to Prepare for Reset: what it has saved.
struct Ready {
  std::uint32_t bindings = 0;
  std::uint32_t mrds = 0;
  std::uint32_t filter_entries = 0;
  void layout(auto& io) { io(bindings, mrds, filter_entries); }
};

struct Reset {
  enum class Scope : std::uint8_t { kConventional, kKeepLinks };
  Scope scope = Scope::kConventional;
  void layout(auto& io) { io(scope); }
};

}  // namespace flitlab::wire::cci
