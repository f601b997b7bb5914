#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"

namespace flitlab::formats::intake {

/// A heading of a logic analyser's export: "top/rx_data[31:0]", "top|rx_data[31..0]", "rx_data[3]".
struct Column {
  explicit Column(std::string_view text);

  std::string heading;
  std::string signal;  ///< Without the range, in lower case.
  std::size_t lowest = 0;
  std::optional<std::size_t> width;  ///< None without a range.
  bool ascending = false;
  std::optional<unsigned> radix;
};

/// Some of one column's bits.
struct Piece {
  std::size_t column = 0;
  std::size_t from = 0;
  std::size_t width = 0;
};

/// Where the bits of `name` are, the lowest first. It may leave out the hierarchy and the range, and then
/// gathers a bus that is split over columns, or it may give a range of its own. A column that has no range
/// has `plain_width`. The error has no place.
Expected<std::vector<Piece>> find_signal(std::span<const Column> columns, std::string_view name,
                                         std::size_t plain_width);

/// The headings, less the single bits of buses, as a phrase.
std::string list_columns(std::span<const Column> columns);

}  // namespace flitlab::formats::intake
