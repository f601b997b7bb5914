#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <span>
#include <utility>
#include <vector>

#include "coherence/pool.h"

namespace flitlab::coherence {

/// A set-associative array of lines, with least-recently-used replacement.
template <typename Item>
class SetArray {
 public:
  struct Way {
    Hpa line{};
    std::uint64_t used_at = 0;  ///< 0: it is empty.
    Item item{};

    [[nodiscard]] bool empty() const { return used_at == 0; }
    void clear() { used_at = 0; }
  };

  /// `lines` is a multiple of `ways`.
  SetArray(std::size_t lines, unsigned ways) : ways_(lines), per_set_{ways} {}

  /// Null if the line is absent.
  [[nodiscard]] Way* find(Hpa line) {
    for (Way& way : set_of(line)) {
      if (way.line == line && !way.empty()) return &way;
    }
    return nullptr;
  }
  void touch(Way& way) { way.used_at = ++clock_; }

  /// Where `line` should go: an empty way, or else the oldest, and one that is `busy` only if all are.
  template <typename Busy>
  [[nodiscard]] Way& victim(Hpa line, const Busy& busy) {
    return *std::ranges::min_element(set_of(line), {}, [&](const Way& way) {
      return std::pair{!way.empty() && busy(way.line), way.used_at};
    });
  }
  void fill(Way& way, Hpa line) { way = {.line = line, .used_at = ++clock_}; }

  /// Those that are not empty, the least recently used first.
  [[nodiscard]] std::vector<Way> in_use() const {
    std::vector<Way> used;
    std::ranges::remove_copy_if(ways_, std::back_inserter(used), &Way::empty);
    std::ranges::sort(used, {}, &Way::used_at);
    return used;
  }
  void clear() { std::ranges::for_each(ways_, &Way::clear); }
  /// Into a set that has room.
  void insert(Hpa line, const Item& item) {
    Way& way = victim(line, [](Hpa /*other*/) { return false; });
    fill(way, line);
    way.item = item;
  }

 private:
  std::span<Way> set_of(Hpa line) {
    return std::span{ways_}.subspan(line_number(line) % (ways_.size() / per_set_) * per_set_, per_set_);
  }

  std::vector<Way> ways_;
  std::size_t per_set_;
  std::uint64_t clock_ = 0;
};

}  // namespace flitlab::coherence
