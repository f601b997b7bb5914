#include "formats/intake/columns.h"

#include <fmt/format.h>

#include <algorithm>
#include <tuple>

#include "formats/intake/words.h"
#include "formats/text.h"

namespace flitlab::formats::intake {
namespace {

constexpr std::uint64_t kMostBits = 65'536;

bool ends_in(std::string_view signal, std::string_view leaf) {
  return signal.size() > leaf.size() && signal.ends_with(leaf) &&
         std::string_view{"/|.:"}.find(signal[signal.size() - leaf.size() - 1]) != std::string_view::npos;
}

/// The columns of the one signal that `wanted` names.
Expected<std::vector<std::size_t>> columns_of(std::span<const Column> columns, const Column& wanted) {
  const bool whole_name = std::ranges::count(columns, wanted.signal, &Column::signal) != 0;
  std::vector<std::size_t> found;
  for (std::size_t i = 0; i < columns.size(); ++i) {
    if (whole_name ? columns[i].signal != wanted.signal : !ends_in(columns[i].signal, wanted.signal))
      continue;
    if (!found.empty() && columns[found.front()].signal != columns[i].signal) {
      return fail("", "{} could be '{}' or '{}'; give more of its name", quote(wanted.heading),
                  printable(columns[found.front()].heading), printable(columns[i].heading));
    }
    if (!found.empty() && columns[found.front()].heading == columns[i].heading) {
      return fail("", "two columns are called '{}'; rename one", printable(columns[i].heading));
    }
    found.push_back(i);
  }
  if (found.empty())
    return fail("", "there is no column {}; there are {}", quote(wanted.heading), list_columns(columns));
  return found;
}

}  // namespace

Column::Column(std::string_view text) : heading{text}, signal{lower_case(text)} {
  const std::size_t open = text.rfind('[');
  if (!text.ends_with(']') || open == std::string_view::npos) return;
  const std::string_view range = text.substr(open + 1, text.size() - open - 2);
  const std::size_t mark = range.find_first_of(":.");
  const auto left = parse_unsigned(range.substr(0, mark), 10);
  const auto right =
      mark == std::string_view::npos ? left : parse_unsigned(range.substr(range.find_last_of(":.") + 1), 10);
  if (!left || !right || std::max(*left, *right) >= kMostBits) return;
  signal = lower_case(trimmed(text.substr(0, open)));
  lowest = std::min(*left, *right);
  width = std::max(*left, *right) - lowest + 1;
  ascending = *left < *right;
}

Expected<std::vector<Piece>> find_signal(std::span<const Column> columns, std::string_view name,
                                         std::size_t plain_width) {
  const Column wanted{name};
  const auto found = columns_of(columns, wanted);
  if (!found) return tl::unexpected{found.error()};
  const auto end_of = [&](const Column& column) {
    return column.lowest + column.width.value_or(plain_width);
  };
  std::size_t bit = kMostBits;
  std::size_t end = 0;
  for (const std::size_t i : *found) {
    bit = std::min(bit, columns[i].lowest);
    end = std::max(end, end_of(columns[i]));
  }
  if (wanted.width) std::tie(bit, end) = std::pair{wanted.lowest, end_of(wanted)};
  std::vector<Piece> pieces;
  while (bit < end) {
    // A column that can be read beats one whose radix is not known, and then the wider wins.
    const auto merit = [&](std::size_t i) {
      const Column& column = columns[i];
      return std::tuple{column.lowest <= bit && bit < end_of(column), column.radix || column.width == 1U,
                        end_of(column)};
    };
    const std::size_t best = *std::ranges::max_element(*found, {}, merit);
    if (!std::get<0>(merit(best))) return fail("", "no column has bit {} of {}", bit, quote(name));
    const Column& column = columns[best];
    pieces.push_back({best, bit - column.lowest, std::min(end, end_of(column)) - bit});
    bit += pieces.back().width;
    if (column.ascending && (pieces.size() > 1 || bit < end || pieces.back().width != column.width)) {
      return fail("", "the range of '{}' ascends, so it can only be named whole", printable(column.heading));
    }
  }
  return pieces;
}

std::string list_columns(std::span<const Column> columns) {
  constexpr std::size_t kMostListed = 40;
  std::vector<std::string> names;
  std::string_view previous;
  for (const Column& column : columns) {
    if (column.heading.empty() || (column.width == 1U && column.signal == previous)) continue;
    previous = column.signal;
    if (names.size() == kMostListed) {
      names.emplace_back("and more");
      break;
    }
    names.push_back(printable(column.heading));
  }
  return fmt::to_string(fmt::join(names, ", "));
}

}  // namespace flitlab::formats::intake
