#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <vector>

#include "base/ids.h"
#include "base/word_map.h"

namespace flitlab::coherence {

/// Numbered items that never move. The numbers stay below the most that were ever in use at once.
template <typename Item>
class Pool {
 public:
  [[nodiscard]] std::size_t size() const { return slots_.size() - free_.size(); }

  /// The item is as its last user left it.
  unsigned take() {
    if (free_.empty()) {
      free_.push_back(static_cast<unsigned>(slots_.size()));
      slots_.emplace_back();
    }
    const unsigned id = free_.back();
    free_.pop_back();
    slots_[id].used = true;
    return id;
  }
  unsigned add(const Item& item) {
    const unsigned id = take();
    slots_[id].item = item;
    return id;
  }
  void free(unsigned id) {
    slots_[id].used = false;
    free_.push_back(id);
  }

  Item& operator[](unsigned id) { return slots_[id].item; }
  /// Null unless the number is in use.
  [[nodiscard]] Item* find(unsigned id) {
    return id < slots_.size() && slots_[id].used ? &slots_[id].item : nullptr;
  }

 private:
  struct Slot {
    Item item{};
    bool used = false;
  };

  std::deque<Slot> slots_;
  std::vector<unsigned> free_;
};

constexpr std::uint64_t line_number(Hpa line) { return raw(line) / kLineBytes; }

/// An item for each line that is being worked on. Items never move, and are used again with their storage.
template <typename Item>
class LineMap {
 public:
  [[nodiscard]] std::size_t size() const { return ids_.size(); }

  [[nodiscard]] Item* find(Hpa line) {
    const unsigned* id = ids_.find(line_number(line));
    return id ? &items_[*id] : nullptr;
  }
  Item& operator[](Hpa line) {
    Item* found = find(line);
    return found ? *found : items_[ids_[line_number(line)] = items_.take()];
  }
  /// The item must be as good as new.
  void erase(Hpa line) {
    items_.free(ids_[line_number(line)]);
    ids_.erase(line_number(line));
  }

 private:
  WordMap<unsigned> ids_;
  Pool<Item> items_;
};

}  // namespace flitlab::coherence
