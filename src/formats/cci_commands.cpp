#include "formats/cci_commands.h"

#include <fmt/format.h>

#include <array>
#include <nlohmann/json.hpp>
#include <span>
#include <vector>

#include "wire/cci/command.h"

namespace flitlab::formats {
namespace {

struct NamedBit {
  unsigned bit = 0;
  std::string_view name;
};

constexpr auto kCciComponents = std::to_array<NamedBit>(
    {{wire::cci::by::kSwitch, "switch"}, {wire::cci::by::kMemory, "memory"}, {wire::cci::by::kMld, "mld"}});
constexpr auto kCciInterfaces =
    std::to_array<NamedBit>({{wire::cci::over::kMessage, "message"},
                             {wire::cci::over::kMailbox, "mailbox"},
                             {wire::cci::over::kManagersMailbox, "manager_mailbox"}});
constexpr auto kCciEffects =
    std::to_array<NamedBit>({{wire::cci::effect::kConfigAfterColdReset, "config-after-cold-reset"},
                             {wire::cci::effect::kConfigAfterReset, "config-after-reset"},
                             {wire::cci::effect::kConfig, "config"},
                             {wire::cci::effect::kData, "data"},
                             {wire::cci::effect::kPolicy, "policy"},
                             {wire::cci::effect::kLog, "log"},
                             {wire::cci::effect::kSecurity, "security"},
                             {wire::cci::effect::kBackground, "background"},
                             {wire::cci::effect::kAbortable, "abortable"}});

std::vector<std::string_view> names_of_bits(unsigned bits, std::span<const NamedBit> all) {
  std::vector<std::string_view> names;
  for (const NamedBit& one : all) {
    if ((bits & one.bit) == one.bit) names.push_back(one.name);
  }
  return names;
}

}  // namespace

std::string cci_command_reference() {
  std::string text = R"(# Management commands

<!-- Written by `./dev docs` from src/wire/cci/. Edit those. -->

The commands of the component command interface. [Management](management.md) says how to send them. Any other opcode is
answered with Unsupported, and a command on the wrong interface with Unsupported Mailbox or CCI.

| Column | Values |
|---|---|
| Served by | `switch`; `memory`, a memory device or one logical device; `mld`, the logical device that the fabric manager owns. Empty for a command that components only send |
| Interfaces | `message`, over MCTP or through a tunnel; `mailbox`, through a device's registers |
| Effects | As the Command Effects Log reports them (CXL 3.1 Table 8-75) |

| Opcode | Command | Served by | Interfaces | Effects |
|---|---|---|---|---|
)";
  for (const wire::cci::Command& command : wire::cci::commands()) {
    text += fmt::format("| {:04X}h | {} | {} | {} | {} |\n", command.opcode, command.name,
                        fmt::join(names_of_bits(command.offered_by, kCciComponents), ", "),
                        fmt::join(names_of_bits(command.interfaces, kCciInterfaces), ", "),
                        fmt::join(names_of_bits(command.effects, kCciEffects), ", "));
  }
  return text;
}

std::string cci_command_reference_json() {
  nlohmann::ordered_json commands = nlohmann::ordered_json::array();
  for (const wire::cci::Command& command : wire::cci::commands()) {
    commands.push_back({{"opcode", fmt::format("{:#06x}", command.opcode)},
                        {"name", command.name},
                        {"served_by", names_of_bits(command.offered_by, kCciComponents)},
                        {"interfaces", names_of_bits(command.interfaces, kCciInterfaces)},
                        {"effects", names_of_bits(command.effects, kCciEffects)}});
  }
  return nlohmann::ordered_json{{"format", 1}, {"commands", commands}}.dump(2) + '\n';
}

}  // namespace flitlab::formats
