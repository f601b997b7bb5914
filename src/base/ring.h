#pragma once

#include <algorithm>
#include <cstddef>
#include <utility>
#include <vector>

#include "base/assert.h"

namespace flitlab {

/// A queue that grows to its high-water mark and never allocates again.
template <typename T>
class Ring {
 public:
  [[nodiscard]] bool empty() const { return head_ == tail_; }
  [[nodiscard]] std::size_t size() const { return tail_ - head_; }

  T& operator[](std::size_t index) { return items_[(head_ + index) & (capacity_ - 1)]; }
  const T& operator[](std::size_t index) const { return items_[(head_ + index) & (capacity_ - 1)]; }
  [[nodiscard]] T& front() { return (*this)[0]; }
  [[nodiscard]] const T& front() const { return (*this)[0]; }
  [[nodiscard]] T& back() { return (*this)[size() - 1]; }

  /// The new last item, to be filled in place: it still holds an old value. Voids all references.
  T& push() {
    if (size() == capacity_) [[unlikely]] {
      grow();
    }
    return items_[tail_++ & (capacity_ - 1)];
  }
  void push(const T& item) { push() = item; }

  void pop() {
    ensure(!empty(), "a queue holds what is taken from it");
    ++head_;
  }
  void clear() { head_ = tail_; }

 private:
  [[gnu::noinline]] void grow() {
    std::vector<T> larger(std::max<std::size_t>(4, 2 * capacity_));
    for (std::size_t i = 0; i < size(); ++i) larger[i] = std::move((*this)[i]);
    tail_ = size();
    head_ = 0;
    capacity_ = larger.size();
    items_ = std::move(larger);
  }

  std::vector<T> items_;
  std::size_t capacity_ = 0;  // A power of two.
  std::size_t head_ = 0;
  std::size_t tail_ = 0;
};

}  // namespace flitlab
