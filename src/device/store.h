#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <utility>
#include <vector>

#include "base/ids.h"
#include "base/word_map.h"

namespace flitlab::device {

/// A logical device's contents. Only lines that were written take memory; the others read as zero.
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
  /// The same for a whole line without poison.
  void write_clean(Dpa line, const Line& data);

  /// `listener` hears of each write that brings poison to a line or takes it away.
  void on_poison(std::function<void(Dpa, bool poisoned)> listener) { on_poison_ = std::move(listener); }
  /// Leaves the data, and tells no listener.
  void set_poison(Dpa line, bool poison);
  /// In ascending order.
  [[nodiscard]] std::vector<Dpa> poisoned_lines();
  [[nodiscard]] std::vector<Dpa> written_lines();

  /// Every line reads as zero again.
  void clear() { cells_ = {}; }
  /// While the media are disabled, writes have no effect.
  void set_disabled(bool disabled) { disabled_ = disabled; }
  [[nodiscard]] bool disabled() const { return disabled_; }

  [[nodiscard]] std::size_t lines_written() const { return cells_.size(); }

 private:
  void merge(Dpa line, Cell& stored, const Cell& cell, std::uint64_t byte_enable);

  WordMap<Cell> cells_;
  bool disabled_ = false;
  std::function<void(Dpa, bool)> on_poison_;
};

}  // namespace flitlab::device
