#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

namespace flitlab::formats {

/// Aligned columns of text, each cell made safe to print.
class Table {
 public:
  /// The first `text_columns` are aligned left, and the rest right.
  Table(const std::vector<std::string>& headings, std::size_t text_columns);

  void add(const std::vector<std::string>& cells);
  /// With a blank line after it. Empty if there are no rows.
  [[nodiscard]] std::string text() const;

 private:
  std::vector<std::vector<std::string>> rows_;
  std::vector<std::size_t> widths_;
  std::size_t text_columns_;
};

/// "1,000,000".
std::string grouped(std::uint64_t number);

}  // namespace flitlab::formats
