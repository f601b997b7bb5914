#include "formats/quantity.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <iterator>
#include <span>

#include "formats/text.h"

namespace flitlab::formats {
namespace {

struct Unit {
  std::string_view name;
  double scale;
};

constexpr auto kSizes = std::to_array<Unit>({
    {"b", 1},  //
    {"k", 0x1p10},
    {"kib", 0x1p10},
    {"kb", 1e3},  //
    {"m", 0x1p20},
    {"mib", 0x1p20},
    {"mb", 1e6},  //
    {"g", 0x1p30},
    {"gib", 0x1p30},
    {"gb", 1e9},  //
    {"t", 0x1p40},
    {"tib", 0x1p40},
    {"tb", 1e12},  //
    {"p", 0x1p50},
    {"pib", 0x1p50},
    {"pb", 1e15},
});
/// The micro sign and the Greek letter look alike, and keyboards give either.
constexpr auto kTimes = std::to_array<Unit>({{"fs", 1},
                                             {"ps", 1e3},
                                             {"ns", 1e6},
                                             {"us", 1e9},
                                             {"\u00B5s", 1e9},
                                             {"\u03BCs", 1e9},
                                             {"ms", 1e12},
                                             {"s", 1e15}});
constexpr auto kPowers =
    std::to_array<Unit>({{"uw", 1e-6}, {"\u00B5w", 1e-6}, {"\u03BCw", 1e-6}, {"mw", 1e-3}, {"w", 1}});
constexpr auto kTransfers = std::to_array<Unit>({{"gt/s", 1}});
constexpr auto kBare = std::to_array<Unit>({{"", 1}});

/// With the no-break spaces that come with text copied from a data sheet.
constexpr auto kSpaces = std::to_array<std::string_view>({" ", "\t", "\u00A0", "\u2009", "\u202F"});

std::string_view trim(std::string_view text) {
  for (std::size_t before = 0; before != text.size();) {
    before = text.size();
    for (const std::string_view space : kSpaces) {
      if (text.starts_with(space)) text.remove_prefix(space.size());
      if (text.ends_with(space)) text.remove_suffix(space.size());
    }
  }
  return text;
}

std::optional<double> parse(std::string_view text, std::span<const Unit> units) {
  std::string plain = lower_case(trim(text));
  std::erase(plain, '_');
  double number = 0;
  const char* const end = std::to_address(plain.cend());
  const auto [rest, error] = std::from_chars(plain.data(), end, number);
  if (error != std::errc{} || !std::isfinite(number)) return std::nullopt;
  const auto unit = std::ranges::find(units, trim({rest, end}), &Unit::name);
  if (unit == units.end()) return std::nullopt;
  return number * unit->scale;
}

}  // namespace

std::optional<double> parse_number(std::string_view text) { return parse(text, kBare); }

std::optional<double> parse_bytes(std::string_view text) {
  const bool bits = trim(text).ends_with('b') && text.find_first_of("KMGTP") != std::string_view::npos;
  return bits ? std::nullopt : parse(text, kSizes);
}

std::optional<double> parse_bytes_per_second(std::string_view text) {
  text = trim(text);
  const std::string lower = lower_case(text);
  if (!lower.ends_with("/s") && !text.ends_with("Bps")) return std::nullopt;
  return parse_bytes(text.substr(0, text.size() - 2));
}

std::optional<double> parse_femtoseconds(std::string_view text) { return parse(text, kTimes); }

std::optional<double> parse_watts(std::string_view text) { return parse(text, kPowers); }

std::optional<double> parse_gigatransfers(std::string_view text) { return parse(text, kTransfers); }

std::optional<double> parse_lanes(std::string_view text) {
  return text.starts_with('x') || text.starts_with('X') ? parse_number(text.substr(1)) : std::nullopt;
}

std::optional<std::uint64_t> parse_whole(std::string_view text) {
  std::string plain = lower_case(trim(text));
  std::erase(plain, '_');
  const bool hex = plain.starts_with("0x");
  if (hex) plain.erase(0, 2);
  std::uint64_t value = 0;
  const char* const end = std::to_address(plain.cend());
  const auto [rest, error] = std::from_chars(plain.data(), end, value, hex ? 16 : 10);
  return error == std::errc{} && rest == end ? std::optional{value} : std::nullopt;
}

std::optional<std::uint64_t> parse_exact_bytes(std::string_view text) {
  if (const auto whole = parse_whole(text)) return whole;
  const double bytes = parse_bytes(text).value_or(-1);
  if (bytes < 0 || bytes > 0x1p53 || std::trunc(bytes) != bytes) return std::nullopt;
  return static_cast<std::uint64_t>(bytes);
}

std::optional<Bytes> parse_hex_bytes(std::string_view text) {
  Bytes bytes;
  for (text = trim(text); !text.empty(); text = trim(text.substr(2))) {
    if (text.size() < 2) return std::nullopt;
    const char* const end = std::to_address(text.substr(0, 2).end());
    if (std::from_chars(std::to_address(text.begin()), end, bytes.emplace_back(), 16).ptr != end)
      return std::nullopt;
  }
  return bytes;
}

std::string format_bytes(std::uint64_t bytes) {
  for (const char* unit : {"B", "KiB", "MiB", "GiB", "TiB"}) {
    if (bytes == 0 || bytes % 1024 != 0) return fmt::format("{}{}", bytes, unit);
    bytes /= 1024;
  }
  return fmt::format("{}PiB", bytes);
}

std::string format_bytes_per_second(double rate) {
  for (const char* unit : {"B", "kB", "MB", "GB"}) {
    if (rate < 1000) return fmt::format("{:g}{}/s", rate, unit);
    rate /= 1000;
  }
  return fmt::format("{:g}TB/s", rate);
}

}  // namespace flitlab::formats
