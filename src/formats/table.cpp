#include "formats/table.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/assert.h"
#include "formats/text.h"

namespace flitlab::formats {

Table::Table(const std::vector<std::string>& headings, std::size_t text_columns)
    : widths_(headings.size()), text_columns_{text_columns} {
  add(headings);
}

void Table::add(const std::vector<std::string>& cells) {
  ensure(cells.size() == widths_.size(), "a row has a cell for each heading");
  std::vector<std::string>& row = rows_.emplace_back();
  for (std::size_t column = 0; column < cells.size(); ++column) {
    widths_[column] = std::max(widths_[column], row.emplace_back(printable(cells[column])).size());
  }
}

std::string Table::text() const {
  if (rows_.size() == 1) return {};
  std::string text;
  for (const auto& row : rows_) {
    for (std::size_t column = 0; column < row.size(); ++column) {
      text += column < text_columns_ ? fmt::format("{:<{}}  ", row[column], widths_[column])
                                     : fmt::format("{:>{}}  ", row[column], widths_[column]);
    }
    text.erase(text.find_last_not_of(' ') + 1);
    text += '\n';
  }
  return text + '\n';
}

std::string grouped(std::uint64_t number) { return fmt::to_string(fmt::group_digits(number)); }

}  // namespace flitlab::formats
