#pragma once

#include <cstddef>
#include <cstdint>

#include "base/ids.h"
#include "base/word_map.h"

namespace flitlab::device {

/// A device's contents. Only lines that were written take memory; the others read as zero.
class Store {
 public:
  struct Cell {
    Line data{};
    bool poison = false;
  };

  static constexpr std::uint64_t kAllBytes = ~std::uint64_t{0};

  /// The line will soon be read or written.
  void prefetch(Dpa line) const { cells_.prefetch(raw(line) / kLineBytes); }
  /// Valid until the next write.
  [[nodiscard]] const Cell& read(Dpa line) const;
  /// Poison stays until the whole line is written without it.
  void write(Dpa line, const Cell& cell, std::uint64_t byte_enable = kAllBytes);

  [[nodiscard]] std::size_t lines_written() const { return cells_.size(); }

 private:
  WordMap<Cell> cells_;
};

}  // namespace flitlab::device
