#include "support/hex.h"

#include <fmt/format.h>

namespace flitlab::testing {

std::vector<std::uint8_t> from_hex(std::string_view text) {
  std::string digits{text};
  std::erase(digits, ' ');
  std::vector<std::uint8_t> bytes;
  for (std::size_t at = 0; at < digits.size(); at += 2) {
    bytes.push_back(static_cast<std::uint8_t>(std::stoul(digits.substr(at, 2), nullptr, 16)));
  }
  return bytes;
}

std::string to_hex(std::span<const std::uint8_t> bytes) {
  return fmt::format("{:02x}", fmt::join(bytes, ""));
}

}  // namespace flitlab::testing
