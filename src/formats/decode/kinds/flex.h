#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "formats/decode/node.h"

// Flex Bus features, by their bits in a Modified TS.

namespace flitlab::formats::decode {

/// A list of their short names.
void add_flex(Node& fields, std::string_view field, std::uint32_t bits);
/// "CXL.io, CXL.mem, sync header bypass", or "nothing".
std::string flex_titles(std::uint32_t bits);

}  // namespace flitlab::formats::decode
