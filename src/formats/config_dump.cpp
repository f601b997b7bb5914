#include "formats/config_dump.h"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/bytes.h"
#include "regs/pci.h"

namespace flitlab::formats {
namespace {

std::string address_of(const host::ConfigDump& function) {
  return fmt::format("{:04x}:{}", function.segment, to_string(function.id));
}

std::vector<std::uint8_t> bytes_of(const host::ConfigDump& function) {
  std::vector<std::uint8_t> bytes(4 * function.dwords.size());
  for (std::size_t i = 0; i < function.dwords.size(); ++i)
    store(std::span{bytes}.subspan(4 * i), function.dwords[i]);
  return bytes;
}

std::vector<host::ConfigDump> by_address(std::span<const host::ConfigDump> functions) {
  std::vector<host::ConfigDump> sorted{functions.begin(), functions.end()};
  std::ranges::sort(
      sorted, {}, [](const host::ConfigDump& function) { return std::pair{function.segment, function.id}; });
  return sorted;
}

}  // namespace

std::string to_text(std::span<const host::ConfigDump> functions) {
  namespace pci = regs::pci;
  std::string text;
  for (const host::ConfigDump& function : by_address(functions)) {
    const std::uint32_t ids = function.dwords.at(pci::kIds / 4);
    text += fmt::format("{} {:04x}: {:04x}:{:04x}\n", address_of(function),
                        pci::kClassCode.get(function.dwords.at(pci::kClassRevision / 4)) >> 8U,
                        pci::kVendorId.get(ids), pci::kDeviceId.get(ids));
    const std::vector<std::uint8_t> bytes = bytes_of(function);
    for (std::size_t at = 0; at < bytes.size(); at += 16)
      text += fmt::format("{:02x}: {:02x}\n", at, fmt::join(std::span{bytes}.subspan(at, 16), " "));
    text += '\n';
  }
  return text;
}

std::string to_json(std::span<const host::ConfigDump> functions) {
  nlohmann::ordered_json document{{"format", 1}, {"functions", nlohmann::ordered_json::object()}};
  for (const host::ConfigDump& function : by_address(functions)) {
    document["functions"][address_of(function)] = fmt::format("{:02x}", fmt::join(bytes_of(function), ""));
  }
  return document.dump(2) + '\n';
}

}  // namespace flitlab::formats
