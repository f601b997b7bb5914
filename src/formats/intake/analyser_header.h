#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"
#include "formats/intake/columns.h"
#include "formats/intake/lines.h"
#include "formats/intake/options.h"

namespace flitlab::formats::intake {

using Cells = std::vector<std::string_view>;

/// Trimmed and out of their quotes, less the empty ones at the end.
void split_cells(std::string_view line, char delimiter, Cells& cells);

/// What a logic analyser's export says before its samples.
struct AnalyserHeader {
  std::uint64_t line = 0;
  char delimiter = ',';
  std::vector<Column> columns;
  std::optional<std::size_t> sample;  ///< The column that counts within a window.
  std::optional<std::size_t> gap;
  std::optional<double> femtoseconds;  ///< Of a unit of the first column, if that is the time.

  /// Takes Vivado's "Radix - UNSIGNED,HEX,..." if `cells` are that.
  Expected<bool> take_radixes(Cells cells);
};

/// Vivado's or Signal Tap's, if `line` could only be one of theirs.
std::optional<Format> analyser_of(std::string_view line);

/// Reads up to and including the row of headings. Any CSV will do if a heading is `data_column`.
Expected<AnalyserHeader> read_analyser_header(Lines& lines, std::string_view data_column);

}  // namespace flitlab::formats::intake
