#include "formats/scenario/types.h"

#include <array>
#include <cmath>

#include "formats/quantity.h"
#include "formats/scenario/limits.h"

namespace flitlab::formats::scenario {
namespace {

using Parser = std::optional<double> (*)(std::string_view);

std::optional<double> quantity(const Node& node, Parser parse) {
  const auto* text = node.as<std::string>();
  return text ? parse(*text) : std::nullopt;
}

/// In quotes or not.
std::optional<double> number(const Node& node) {
  if (const auto* integer = node.as<std::int64_t>()) return static_cast<double>(*integer);
  if (const auto* real = node.as<double>()) return *real;
  return quantity(node, parse_number);
}

/// For keys whose unit goes without saying.
std::optional<double> number_or_quantity(const Node& node, Parser parse) {
  const std::optional<double> bare = number(node);
  return bare ? bare : quantity(node, parse);
}

bool within(std::optional<double> value, double min, double max) {
  return value && *value >= min && *value <= max;
}

template <typename T>
std::string code(const T& value) {
  return fmt::format("`{}`", value);
}

std::string quoted_code(const std::string& text) { return fmt::format("`\"{}\"`", text); }

std::string compact(Duration span) {
  std::string text = to_string(span);
  std::erase(text, ' ');
  return text;
}

Type<unsigned> among(const std::vector<unsigned>& allowed, Parser parse) {
  std::vector<std::string> words;
  words.reserve(allowed.size());
  for (const unsigned value : allowed) words.push_back(fmt::to_string(value));
  return scalar<unsigned>(
      either(words),
      [allowed, parse](const Node& node) {
        const auto found = std::ranges::find(allowed, number_or_quantity(node, parse).value_or(-1));
        return found == allowed.end() ? std::nullopt : std::optional{*found};
      },
      code<unsigned>);
}

}  // namespace

std::optional<std::int64_t> whole_number(const Node& node) {
  if (const auto* integer = node.as<std::int64_t>()) return *integer;
  const std::optional<double> value = number(node);
  constexpr double kMostExact = 0x1p53 - 1;
  if (!within(value, -kMostExact, kMostExact) || std::trunc(*value) != *value) return std::nullopt;
  return static_cast<std::int64_t>(*value);
}

Type<bool> boolean() {
  return scalar<bool>(
      "true or false",
      [](const Node& node) { return node.as<bool>() ? std::optional{*node.as<bool>()} : std::nullopt; },
      code<bool>);
}

Type<double> real(double min, double max) {
  return scalar<double>(
      fmt::format("a number from {} to {}", min, max),
      [min, max](const Node& node) { return within(number(node), min, max) ? number(node) : std::nullopt; },
      code<double>);
}

Type<Duration> duration(Duration min, Duration max) {
  return scalar<Duration>(
      fmt::format(R"(a time with its unit, from "{}" to "{}")", compact(min), compact(max)),
      [min, max](const Node& node) -> std::optional<Duration> {
        const auto value = number(node) == 0.0 ? 0.0 : quantity(node, parse_femtoseconds);
        if (!within(value, static_cast<double>(min.count()), static_cast<double>(max.count())))
          return std::nullopt;
        return Duration{std::llround(*value)};
      },
      [](Duration value) { return quoted_code(compact(value)); });
}

Type<double> watts() {
  return scalar<double>(
      R"(a power with its unit, from "0W" to "100W")",
      [](const Node& node) {
        const auto value = number(node) == 0.0 ? 0.0 : quantity(node, parse_watts);
        return within(value, 0, 100) ? value : std::nullopt;
      },
      [](double value) { return quoted_code(fmt::format("{:g}mW", value * 1000)); });
}

Type<std::uint64_t> size(std::uint64_t min, std::uint64_t max) {
  return scalar<std::uint64_t>(
      fmt::format(R"(a size from "{}" to "{}")", format_bytes(min), format_bytes(max)),
      [min, max](const Node& node) -> std::optional<std::uint64_t> {
        const auto value = number_or_quantity(node, parse_bytes);
        if (!within(value, static_cast<double>(min), static_cast<double>(max))) return std::nullopt;
        return static_cast<std::uint64_t>(std::llround(*value));
      },
      [](std::uint64_t value) { return quoted_code(format_bytes(value)); });
}

Type<double> bandwidth() {
  return scalar<double>(
      R"(bytes a second, from "1MB/s" to "1000TB/s")",
      [](const Node& node) {
        const auto value = quantity(node, parse_bytes_per_second);
        return within(value, 1e6, 1e15) ? value : std::nullopt;
      },
      [](double value) { return quoted_code(format_bytes_per_second(value)); });
}

Type<std::optional<double>> bandwidth_limit() {
  Type<std::optional<double>> type = optional(bandwidth(), R"(`"unlimited"`)");
  type.values += R"(, or "unlimited")";
  type.read = [read = type.read, values = type.values](const Node& node,
                                                       std::optional<double>& limit) -> Expected<> {
    const auto* text = node.as<std::string>();
    if (text && lower_case(*text) == "unlimited") {
      limit.reset();
    } else if (!read(node, limit)) {
      return node.refuse("expected {}, not {}", values, node.describe());
    }
    return {};
  };
  return type;
}

Type<phy::Rate> rate() {
  using enum phy::Rate;
  static constexpr std::array kRates{k2_5, k5, k8, k16, k32, k64};
  return scalar<phy::Rate>(
      "2.5, 5, 8, 16, 32 or 64",
      [](const Node& node) {
        const double wanted = number_or_quantity(node, parse_gigatransfers).value_or(0);
        const auto* found = std::ranges::find(kRates, wanted, phy::gigatransfers);
        return found == kRates.end() ? std::nullopt : std::optional{*found};
      },
      [](phy::Rate value) { return code(phy::gigatransfers(value)); });
}

Type<unsigned> width() { return among({1, 2, 4, 8, 16}, parse_lanes); }

Type<std::uint32_t> lane_set() {
  const auto numbers = list(integer(0, 15), 0, 16, "lane numbers from 0 to 15, as in [3, 12]");
  const auto read = [read_list = numbers.read](const Node& node, std::uint32_t& mask) {
    std::vector<unsigned> lanes;
    return read_list(node, lanes).map([&] {
      mask = 0;
      for (const unsigned lane : lanes) mask |= 1U << lane;
    });
  };
  return {numbers.values, read, [](std::uint32_t) { return "`[]`"; }};
}

Type<unsigned> granularity() { return among({256, 512, 1024, 2048, 4096, 8192, 16384}, parse_bytes); }

Type<unsigned> integer_among(const std::vector<unsigned>& allowed) { return among(allowed, parse_number); }

Type<Reference> name_of(std::string_view what) {
  return scalar<Reference>(
      fmt::format("the name of {}", what),
      [](const Node& node) {
        const auto* text = node.as<std::string>();
        return text ? std::optional{Reference{*text, &node}} : std::nullopt;
      },
      [](const Reference&) { return ""; });
}

Expected<> check_named_tables(const Node& node) {
  if (!node.as<Node::Table>()) return node.refuse("expected named tables, as in [{}.NAME]", node.path);
  if (node.children.size() > kMaxParts) {
    return fail(node.children[kMaxParts].where, "more [{}.NAME] tables than the limit of {}", node.path,
                kMaxParts);
  }
  for (const Node& part : node.children) {
    if (!part.as<Node::Table>()) {
      return fail(part.where, "'{}' stands where a name should: write [{}.NAME] above it", part.name,
                  node.path);
    }
    if (part.name.empty() || part.name.find_first_of(".:=") != std::string::npos ||
        printable(part.name) != part.name) {
      return fail(part.where,
                  "'{}' cannot be a name: it needs text without '.', ':', '=' or control characters",
                  part.name);
    }
  }
  return {};
}

void hint_at_misspelt_name(const Node& parts, const Node& part, Error& error) {
  if (!part.made_by_set || error.where != part.where) return;
  std::vector<std::string> written;
  for (const Node& other : parts.children) {
    if (!other.made_by_set) written.push_back(other.name);
  }
  error.cause += fmt::format(". The file has no [{}]; {}", part.path, suggestion(part.name, written));
}

}  // namespace flitlab::formats::scenario
