#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <memory>
#include <utility>

#include "base/assert.h"
#include "base/memory.h"
#include "base/select.h"

namespace flitlab {

/// A queue that grows to its high-water mark and never allocates again.
template <typename T>
class Ring {
 public:
  Ring() = default;
  Ring(const Ring& other) {
    for (std::size_t i = 0; i < other.size(); ++i) push(other[i]);
  }
  Ring(Ring&& other) noexcept { swap(other); }
  Ring& operator=(const Ring& other) { return *this = Ring{other}; }
  Ring& operator=(Ring&& other) noexcept {
    Ring{std::move(other)}.swap(*this);
    return *this;
  }
  ~Ring() = default;

  [[nodiscard]] bool empty() const { return size_ == 0; }
  [[nodiscard]] std::size_t size() const { return size_; }

  T& operator[](std::size_t index) { return *at(index); }
  const T& operator[](std::size_t index) const { return *at(index); }
  [[nodiscard]] T& front() { return *front_; }
  [[nodiscard]] const T& front() const { return *front_; }
  [[nodiscard]] T& back() { return *std::prev(spare_ == items_.get() ? end_ : spare_); }

  /// The item after the last, to be filled in place: it still holds an old value. Voids all references.
  [[gnu::always_inline]] T& spare() {
    if (size_ == capacity_) [[unlikely]] {
      grow();
    }
    return *spare_;
  }
  /// That item becomes the last.
  [[gnu::always_inline]] void push_spare() {
    spare_ = after(spare_);
    ++size_;
  }
  /// Both at once.
  [[gnu::always_inline]] T& push() {
    T& item = spare();
    push_spare();
    return item;
  }
  [[gnu::always_inline]] void push(const T& item) { push() = item; }

  [[gnu::always_inline]] void pop() {
    ensure(!empty(), "a queue holds what is taken from it");
    --size_;
    front_ = after(front_);
  }
  void clear() {
    front_ = spare_;
    size_ = 0;
  }
  /// Empties it too, and begins again at the start of its memory, which is likely to be in the cache.
  void rewind() {
    front_ = spare_ = items_.get();
    size_ = 0;
  }
  void rewind_if_empty() {
    front_ = select(empty(), items_.get(), front_);
    spare_ = select(empty(), items_.get(), spare_);
  }

  // These bring an item into the cache.
  void prefetch_spare() const { prefetch(spare_); }
  void prefetch_front() const { prefetch(front_); }
  /// It must not be empty.
  void prefetch_second() const { prefetch(after(front_)); }

 private:
  using Items = T[];  // NOLINT(*-avoid-c-arrays): a vector would repeat what the members below say.

  [[nodiscard, gnu::always_inline]] T* after(T* item) const {
    T* const next = std::next(item);
    return select(next == end_, items_.get(), next);
  }
  [[nodiscard]] T* at(std::size_t index) const {
    const auto ahead = static_cast<std::ptrdiff_t>(index);
    return std::next(front_, ahead < end_ - front_ ? ahead : ahead - capacity_);
  }

  void swap(Ring& other) noexcept {
    items_.swap(other.items_);
    std::swap(end_, other.end_);
    std::swap(front_, other.front_);
    std::swap(spare_, other.spare_);
    std::swap(size_, other.size_);
    std::swap(capacity_, other.capacity_);
  }

  [[gnu::noinline, gnu::cold]] void grow() {
    const std::uint32_t capacity = std::max(2U, 2 * capacity_);
    ensure(capacity > capacity_, "a queue is counted in 32 bits");
    auto larger = std::make_unique<Items>(capacity);
    spare_ = std::move(items_.get(), front_, std::move(front_, end_, larger.get()));
    items_ = std::move(larger);
    capacity_ = capacity;
    front_ = items_.get();
    end_ = std::next(front_, capacity_);
  }

  std::unique_ptr<Items> items_;
  T* end_ = nullptr;
  T* front_ = nullptr;
  T* spare_ = nullptr;
  std::uint32_t size_ = 0;
  std::uint32_t capacity_ = 0;
};

}  // namespace flitlab
