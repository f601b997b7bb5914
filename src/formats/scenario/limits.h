#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "base/error.h"

namespace flitlab::formats::scenario {

inline constexpr std::uint64_t kPiB = std::uint64_t{1} << 50U;

// Far above real use. They bound the time, memory and stack that a mistaken file can cost.
inline constexpr std::size_t kMaxFileBytes = std::size_t{4} << 20U;
inline constexpr std::size_t kMaxLineBytes = std::size_t{64} << 10U;
inline constexpr std::size_t kMaxNesting = 16;  ///< Of brackets, and of the parts of one dotted key.
inline constexpr std::size_t kMaxValues = 250'000;
inline constexpr std::size_t kMaxNameBytes = 64;
inline constexpr std::size_t kMaxParts = 4096;  ///< Of each kind, with counted devices expanded.

/// The limits that must hold before text reaches the TOML parser.
Expected<> check_limits(std::string_view text, const std::string& file);

}  // namespace flitlab::formats::scenario
