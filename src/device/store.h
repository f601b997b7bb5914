#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

#include "base/ids.h"

namespace flitlab::device {

/// A device's contents. Only lines that were written take memory; the others read as zero.
class Store {
 public:
  struct Cell {
    Line data{};
    bool poison = false;
  };

  static constexpr std::uint64_t kAllBytes = ~std::uint64_t{0};

  Store();
  Store(const Store&) = delete;
  Store(Store&&) = delete;
  Store& operator=(const Store&) = delete;
  Store& operator=(Store&&) = delete;
  ~Store();

  /// Valid until the next write.
  [[nodiscard]] const Cell& read(Dpa line) const;
  /// Poison stays until the whole line is written without it.
  void write(Dpa line, const Cell& cell, std::uint64_t byte_enable = kAllBytes);

  [[nodiscard]] std::size_t lines_written() const;

 private:
  struct Cells;  // Keeps a heavy header out of this one.
  std::unique_ptr<Cells> cells_;
};

}  // namespace flitlab::device
