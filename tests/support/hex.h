#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace flitlab::testing {

/// Spaces are ignored.
std::vector<std::uint8_t> from_hex(std::string_view text);
/// Lower case, without spaces.
std::string to_hex(std::span<const std::uint8_t> bytes);

}  // namespace flitlab::testing
