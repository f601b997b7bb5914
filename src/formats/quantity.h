#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "base/bytes.h"

namespace flitlab::formats {

// Quantities as people type them: a number, perhaps a space, and a unit in either case. Each parser gives
// none for anything else, and leaves the range to its caller.

/// Without a unit.
std::optional<double> parse_number(std::string_view text);
/// "16GiB" and "16G" are binary, "16GB" is decimal. "16Gb" could be bits, and is refused.
std::optional<double> parse_bytes(std::string_view text);
/// A size followed by "/s" or "ps".
std::optional<double> parse_bytes_per_second(std::string_view text);
/// "80ns", "1.5 us", "1.5µs".
std::optional<double> parse_femtoseconds(std::string_view text);
/// "125mW", "1.5 W".
std::optional<double> parse_watts(std::string_view text);
/// "32GT/s".
std::optional<double> parse_gigatransfers(std::string_view text);
/// "x16".
std::optional<double> parse_lanes(std::string_view text);

/// Decimal, or hex after "0x", with all its 64 bits.
std::optional<std::uint64_t> parse_whole(std::string_view text);
/// A whole number, or a size that comes to one. It is never rounded.
std::optional<std::uint64_t> parse_exact_bytes(std::string_view text);
/// Two digits a byte, with any spaces between the bytes.
std::optional<Bytes> parse_hex_bytes(std::string_view text);

/// In the largest binary unit that divides it: "16GiB", "1000B".
std::string format_bytes(std::uint64_t bytes);
/// In decimal units: "38.4GB/s".
std::string format_bytes_per_second(double rate);

}  // namespace flitlab::formats
