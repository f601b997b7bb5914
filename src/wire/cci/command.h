#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "wire/mctp.h"

// The table of commands. Dispatch, the Command Effects Log, names in messages and docs/cci-commands.md all
// come from it. Each set's file has its rows beside their payloads.

namespace flitlab::wire::cci {

/// Whose interface it is.
namespace by {
inline constexpr unsigned kSwitch = 1;
inline constexpr unsigned kMemory = 2;  ///< A memory device, or one logical device.
inline constexpr unsigned kMld = 4;     ///< The logical device that the fabric manager owns.
inline constexpr unsigned kAll = kSwitch | kMemory | kMld;
}  // namespace by

/// How a command may come. A tunnel counts as a message.
namespace over {
inline constexpr unsigned kMessage = 1;
inline constexpr unsigned kMailbox = 2;
inline constexpr unsigned kAny = kMessage | kMailbox;
/// A switch's mailbox has this beside kMailbox if its host is the fabric manager (Table 8-215).
inline constexpr unsigned kManagersMailbox = 4;
inline constexpr unsigned kManager = kMessage | kManagersMailbox;
}  // namespace over

/// As in the Command Effects Log (CXL 3.1 §8.2.9.5.2.1).
namespace effect {
inline constexpr unsigned kConfigAfterColdReset = 1;
inline constexpr unsigned kConfig = 2;
inline constexpr unsigned kData = 4;
inline constexpr unsigned kPolicy = 8;
inline constexpr unsigned kLog = 16;
inline constexpr unsigned kSecurity = 32;
inline constexpr unsigned kBackground = 64;
inline constexpr unsigned kAbortable = 0x100;
/// After a conventional reset, with the bit which says that this one is valid.
inline constexpr unsigned kConfigAfterReset = 0x600;
}  // namespace effect

struct Command {
  std::uint16_t opcode = 0;
  std::string_view name;
  unsigned offered_by = 0;
  unsigned effects = 0;
  unsigned interfaces = over::kAny;
  /// Bytes at the end of the input that may be left out, and then count as zero (§8.2.9).
  unsigned optional_input = 0;
};

/// In the order of their opcodes.
std::span<const Command> commands();
/// Null if the table has none.
const Command* find_command(std::uint16_t opcode);
/// "Bind vPPB (5201h)".
std::string describe(std::uint16_t opcode);

/// The FM API's sets have a message type of their own (DSP0234).
constexpr mctp::Type message_type(std::uint16_t opcode) {
  return opcode >= 0x5100 && opcode < 0x5A00 ? mctp::Type::kFmApi : mctp::Type::kCci;
}

}  // namespace flitlab::wire::cci
