#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "base/ids.h"

namespace flitlab::formats::workload {

/// A set-associative cache without data or time: least recently used, write-back and write-allocate.
class CacheFilter {
 public:
  struct Outcome {
    bool miss = false;
    std::optional<std::uint64_t> written_back;  ///< The line that made room, if it was dirty.
  };

  CacheFilter(std::uint64_t bytes, unsigned ways)
      : ways_{ways}, sets_{bytes / kLineBytes / ways}, entries_(sets_ * ways, kInvalid) {}

  Outcome touch(std::uint64_t line, bool write) {
    const std::span set = std::span{entries_}.subspan(line % sets_ * ways_, ways_);
    auto entry = std::ranges::find(set, line, [](std::uint64_t held) { return held & ~kDirty; });
    Outcome outcome{.miss = entry == set.end()};
    if (outcome.miss) {
      --entry;
      if ((*entry & kDirty) != 0) outcome.written_back = *entry & ~kDirty;
      *entry = line;
    }
    if (write) *entry |= kDirty;
    std::rotate(set.begin(), entry, std::next(entry));
    return outcome;
  }

  [[nodiscard]] std::uint64_t dirty_lines() const {
    return static_cast<std::uint64_t>(
        std::ranges::count_if(entries_, [](std::uint64_t held) { return (held & kDirty) != 0; }));
  }

 private:
  // The number of a line has 58 bits.
  static constexpr std::uint64_t kDirty = std::uint64_t{1} << 63U;
  static constexpr std::uint64_t kInvalid = std::uint64_t{1} << 62U;

  unsigned ways_;
  std::uint64_t sets_;
  std::vector<std::uint64_t> entries_;  // Each set has its most recently used line first.
};

}  // namespace flitlab::formats::workload
