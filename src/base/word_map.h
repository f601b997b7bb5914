#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "base/assert.h"
#include "base/memory.h"

namespace flitlab {

/// A hash map whose entries can be prefetched, which no library's can. A run looks up lines at random, and
/// would otherwise spend a quarter of its time on those cache misses.
///
/// It probes linearly and is at most half full. Any key will do but all ones. A change voids all references.
template <typename Value>
class WordMap {
 public:
  [[nodiscard]] std::size_t size() const { return size_; }

  void prefetch(std::uint64_t key) const { flitlab::prefetch(&entries_[home(key)]); }

  /// Null if the key is absent.
  [[nodiscard]] const Value* find(std::uint64_t key) const {
    const Entry& entry = entries_[place(key)];
    return entry.key == key ? &entry.value : nullptr;
  }

  /// Adds a default value if the key is absent.
  Value& operator[](std::uint64_t key) {
    Entry& entry = entries_[place(key)];
    if (entry.key == key) return entry.value;
    ensure(key != kFree, "no key is all ones");
    if (2 * ++size_ > entries_.size()) [[unlikely]] {
      return grow_and_add(key);
    }
    entry = {.key = key};
    return entry.value;
  }

  void erase(std::uint64_t key) {
    std::size_t hole = place(key);
    if (entries_[hole].key != key) return;
    --size_;
    // Moves back each later entry that the hole would cut off from its home.
    for (std::size_t at = wrap(hole + 1); entries_[at].key != kFree; at = wrap(at + 1)) {
      if (wrap(at - home(entries_[at].key)) >= wrap(at - hole)) {
        entries_[std::exchange(hole, at)] = std::move(entries_[at]);
      }
    }
    entries_[hole].key = kFree;
  }

  /// Calls `visit(key, value)` for each entry, in an order that no result may depend on.
  template <typename Visit>
  void for_each(const Visit& visit) {
    for (Entry& entry : entries_) {
      if (entry.key != kFree) visit(entry.key, entry.value);
    }
  }

 private:
  static constexpr std::uint64_t kFree = ~std::uint64_t{0};

  struct Entry {
    std::uint64_t key = kFree;
    Value value{};
  };
  using Entries = std::vector<Entry, TableAllocator<Entry>>;

  /// Fibonacci hashing, under which consecutive keys seldom collide.
  [[nodiscard]] std::size_t home(std::uint64_t key) const { return key * 0x9E3779B97F4A7C15U >> shift_; }
  [[nodiscard]] std::size_t wrap(std::size_t index) const { return index & ~std::size_t{0} >> shift_; }

  /// Where the key is, or would go.
  [[nodiscard]] std::size_t place(std::uint64_t key) const {
    std::size_t at = home(key);
    while (entries_[at].key != key && entries_[at].key != kFree) at = wrap(at + 1);
    return at;
  }

  [[gnu::noinline]] Value& grow_and_add(std::uint64_t key) {
    --shift_;
    for (Entry& old : std::exchange(entries_, Entries(2 * entries_.size()))) {
      if (old.key != kFree) entries_[place(old.key)] = std::move(old);
    }
    Entry& entry = entries_[place(key)];
    entry.key = key;
    return entry.value;
  }

  Entries entries_ = Entries(8);
  unsigned shift_ = 61;  // 64 less the bits of an index.
  std::size_t size_ = 0;
};

}  // namespace flitlab
