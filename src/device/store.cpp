#include "device/store.h"

#include <boost/unordered/unordered_flat_map.hpp>

namespace flitlab::device {

struct Store::Cells : boost::unordered_flat_map<std::uint64_t, Cell> {};

Store::Store() : cells_{std::make_unique<Cells>()} {}
Store::~Store() = default;

const Store::Cell& Store::read(Dpa line) const {
  static constexpr Cell kUnwritten;
  const auto found = cells_->find(raw(line) / kLineBytes);
  return found == cells_->end() ? kUnwritten : found->second;
}

void Store::write(Dpa line, const Cell& cell, std::uint64_t byte_enable) {
  Cell& stored = (*cells_)[raw(line) / kLineBytes];
  if (byte_enable == kAllBytes) {
    stored = cell;
    return;
  }
  for (std::size_t byte = 0; byte < kLineBytes; ++byte) {
    if ((byte_enable >> byte & 1U) != 0) stored.data[byte] = cell.data[byte];
  }
  stored.poison |= cell.poison;
}

std::size_t Store::lines_written() const { return cells_->size(); }

}  // namespace flitlab::device
