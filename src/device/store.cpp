#include "device/store.h"

namespace flitlab::device {

const Store::Cell& Store::read(Dpa line) const {
  static constexpr Cell kUnwritten;
  const Cell* found = cells_.find(raw(line) / kLineBytes);
  return found ? *found : kUnwritten;
}

void Store::write(Dpa line, const Cell& cell, std::uint64_t byte_enable) {
  Cell& stored = cells_[raw(line) / kLineBytes];
  if (byte_enable == kAllBytes) {
    stored = cell;
    return;
  }
  for (std::size_t byte = 0; byte < kLineBytes; ++byte) {
    if ((byte_enable >> byte & 1U) != 0) stored.data[byte] = cell.data[byte];
  }
  stored.poison |= cell.poison;
}

}  // namespace flitlab::device
