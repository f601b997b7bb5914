#include "sweep/axis.h"

#include <algorithm>
#include <cctype>
#include <cstdint>
#include <optional>

#include "formats/quantity.h"
#include "formats/table.h"

namespace flitlab::sweep {
namespace {

std::string_view without_spaces(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(" \t"), text.size()));
  return text.substr(0, text.find_last_not_of(" \t") + 1);
}

/// At each comma that is in no TOML list, table or string.
std::vector<std::string> split_at_commas(std::string_view text) {
  std::vector<std::string> items(1);
  int depth = 0;
  char quote = 0;
  for (const char letter : text) {
    if (quote != 0) {
      if (letter == quote) quote = 0;
    } else if (letter == '"' || letter == '\'') {
      quote = letter;
    } else if (letter == '[' || letter == '{') {
      ++depth;
    } else if (letter == ']' || letter == '}') {
      --depth;
    } else if (letter == ',' && depth == 0) {
      items.emplace_back();
      continue;
    }
    items.back() += letter;
  }
  for (std::string& item : items) item = std::string{without_spaces(item)};
  return items;
}

/// FIRST..LAST or FIRST..LAST:STEP. Any of the three may bear the unit.
class Range {
 public:
  static bool is_one(std::string_view text) {
    return std::isdigit(static_cast<unsigned char>(text.front())) != 0 &&
           text.find("..") != std::string::npos;
  }

  explicit Range(std::string_view text) {
    const std::size_t dots = text.find("..");
    const std::size_t colon = text.find(':', dots);
    first_ = number(text.substr(0, dots));
    last_ = number(text.substr(dots + 2, colon - dots - 2));
    if (colon != std::string_view::npos) step_ = number(text.substr(colon + 1));
  }

  [[nodiscard]] bool is_sound() const { return sound_ && first_ <= last_ && step_ > 0; }
  [[nodiscard]] std::uint64_t steps() const { return (last_ - first_) / step_; }
  [[nodiscard]] std::string operator[](std::uint64_t index) const {
    return fmt::format("{}{}", first_ + index * step_, unit_);
  }

 private:
  std::uint64_t number(std::string_view text) {
    text = without_spaces(text);
    const std::size_t digits = std::min(text.find_first_not_of("0123456789_"), text.size());
    const std::optional<std::uint64_t> value = formats::parse_whole(text.substr(0, digits));
    const std::string_view unit = without_spaces(text.substr(digits));
    if (unit_.empty()) unit_ = unit;
    sound_ = sound_ && value && (unit.empty() || unit == unit_) &&
             unit.find_first_of("0123456789.:") == std::string_view::npos;
    return value.value_or(0);
  }

  std::uint64_t first_ = 0;
  std::uint64_t last_ = 0;
  std::uint64_t step_ = 1;
  std::string_view unit_;
  bool sound_ = true;
};

}  // namespace

Expected<Axis> parse_axis(std::string_view text) {
  const std::size_t equals = text.find('=');
  if (equals == std::string_view::npos) return fail({}, "expected PATH=VALUES, as in link.up.width=4,8,16");
  Axis axis{.keys = split_at_commas(text.substr(0, equals))};
  if (std::ranges::count(axis.keys, "") > 0) return fail({}, "a key is missing");
  for (const std::string& item : split_at_commas(text.substr(equals + 1))) {
    if (item.empty()) return fail({}, "a value is missing");
    if (!Range::is_one(item)) {
      axis.values.push_back(item);
      continue;
    }
    const Range range{item};
    if (!range.is_sound())
      return fail({}, "a range rises by whole numbers of one unit, as in 1..8 or 5..50:5GB/s");
    if (range.steps() >= kMostPoints || axis.values.size() >= kMostPoints)
      return fail({}, "a sweep has at most {} points", formats::grouped(kMostPoints));
    for (std::uint64_t index = 0; index <= range.steps(); ++index) axis.values.push_back(range[index]);
  }
  return axis;
}

}  // namespace flitlab::sweep
