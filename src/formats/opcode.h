#pragma once

#include <cstdint>
#include <string_view>

#include "base/error.h"

namespace flitlab::formats {

/// "5100h" or "0x5100". Bare digits are refused, since they could be hex or decimal. An Error has no place.
Expected<std::uint16_t> parse_opcode(std::string_view text);

}  // namespace flitlab::formats
