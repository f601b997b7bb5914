#include "device/store.h"

#include <algorithm>

namespace flitlab::device {
namespace {

std::vector<Dpa> lines_where(WordMap<Store::Cell>& cells, const auto& wanted) {
  std::vector<Dpa> lines;
  cells.for_each([&](std::uint64_t line, const Store::Cell& cell) {
    if (wanted(cell)) lines.push_back(Dpa{line * kLineBytes});
  });
  std::ranges::sort(lines);
  return lines;
}

}  // namespace

const Store::Cell& Store::read(Dpa line) const {
  static constexpr Cell kUnwritten;
  const Cell* found = cells_.find(raw(line) / kLineBytes);
  return found ? *found : kUnwritten;
}

void Store::write(Dpa line, const Cell& cell, std::uint64_t byte_enable) {
  if (disabled_) [[unlikely]] {
    return;
  }
  if (byte_enable == kAllBytes && !cell.poison) {
    write_clean(line, cell.data);
  } else {
    merge(line, cells_[raw(line) / kLineBytes], cell, byte_enable);
  }
}

void Store::write_clean(Dpa line, const Line& data) {
  if (disabled_) [[unlikely]] {
    return;
  }
  Cell& stored = cells_[raw(line) / kLineBytes];
  if (stored.poison) [[unlikely]] {
    merge(line, stored, {data}, kAllBytes);
  } else {
    stored.data = data;
  }
}

[[gnu::noinline]] void Store::merge(Dpa line, Cell& stored, const Cell& cell, std::uint64_t byte_enable) {
  for (std::size_t byte = 0; byte < kLineBytes; ++byte) {
    if ((byte_enable >> byte & 1U) != 0) stored.data[byte] = cell.data[byte];
  }
  if (!cell.poison && byte_enable != kAllBytes) return;
  stored.poison = cell.poison;
  if (on_poison_) on_poison_(line, cell.poison);
}

/// A line that is left with nothing in it gives its memory back.
void Store::set_poison(Dpa line, bool poison) {
  Cell& stored = cells_[raw(line) / kLineBytes];
  stored.poison = poison;
  if (!poison && stored.data == Line{}) cells_.erase(raw(line) / kLineBytes);
}

std::vector<Dpa> Store::poisoned_lines() {
  return lines_where(cells_, [](const Cell& cell) { return cell.poison; });
}

std::vector<Dpa> Store::written_lines() {
  return lines_where(cells_, [](const Cell& /*cell*/) { return true; });
}

}  // namespace flitlab::device
