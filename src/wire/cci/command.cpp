#include "wire/cci/command.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "wire/cci/fm_api.h"
#include "wire/cci/generic.h"
#include "wire/cci/memory_device.h"
#include "wire/cci/mld.h"
#include "wire/cci/vendor.h"

namespace flitlab::wire::cci {
namespace {

constexpr auto join(const auto&... sets) {
  std::array<Command, (std::tuple_size_v<std::remove_cvref_t<decltype(sets)>> + ...)> all;
  auto next = all.begin();
  ((next = std::ranges::copy(sets, next).out), ...);
  return all;
}

constexpr auto kCommands =
    join(kGenericCommands, kMemoryDeviceCommands, kFmApiCommands, kMldCommands, kVendorCommands);
static_assert(std::ranges::adjacent_find(kCommands, std::ranges::greater_equal{}, &Command::opcode) ==
              kCommands.end());

}  // namespace

std::span<const Command> commands() { return kCommands; }

const Command* find_command(std::uint16_t opcode) {
  const auto found = std::ranges::find(commands(), opcode, &Command::opcode);
  return found == commands().end() ? nullptr : &*found;
}

std::string describe(std::uint16_t opcode) {
  const Command* command = find_command(opcode);
  return command ? fmt::format("{} ({:04X}h)", command->name, opcode) : fmt::format("opcode {:04X}h", opcode);
}

}  // namespace flitlab::wire::cci
