#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <utility>

#include "base/assert.h"
#include "base/bytes.h"
#include "wire/message.h"

namespace flitlab::cachemem {

/// The data and byte enables whose headers have gone, a slot to each chunk. The packing rules keep them to
/// `Capacity`.
template <std::size_t Capacity>
class Rollover {
 public:
  [[nodiscard]] bool empty() const { return head_ == tail_; }
  [[nodiscard]] std::size_t size() const { return tail_ - head_; }

  /// Any whole number of chunks.
  template <std::size_t Bytes>
  [[gnu::always_inline]] void push(std::span<const std::uint8_t, Bytes> bytes) {
    constexpr std::size_t kChunks = Bytes / wire::kChunkBytes;
    if (tail_ + kChunks > Capacity) [[unlikely]] {
      make_room(kChunks);
    }
    std::memcpy(&chunks_[std::exchange(tail_, tail_ + kChunks)], bytes.data(), Bytes);
  }
  void push(Uint128 chunk) {
    const auto bytes = std::bit_cast<std::array<std::uint8_t, wire::kChunkBytes>>(chunk);
    push(std::span{bytes});
  }

  /// Fills whole slots.
  template <std::size_t Bytes>
  [[gnu::always_inline]] void take(std::span<std::uint8_t, Bytes> slots) {
    ensure(head_ + Bytes / wire::kChunkBytes <= tail_, "a data slot has its chunk");
    std::memcpy(slots.data(), &chunks_[std::exchange(head_, head_ + Bytes / wire::kChunkBytes)], Bytes);
  }
  Uint128 take() {
    ensure(!empty(), "a data slot has its chunk");
    return chunks_[head_++];
  }

  /// Moves what is left of a line to the start, where the next lines will follow without make_room().
  [[gnu::always_inline]] void rewind() {
    ensure(size() <= kLeftOver, "less than a line is left");
    std::array<WordPair, kLeftOver> left{};
    std::memcpy(left.data(), &chunks_[head_], sizeof left);
    std::memcpy(chunks_.data(), left.data(), sizeof left);
    tail_ -= std::exchange(head_, 0);
  }

 private:
  static constexpr std::size_t kLeftOver = 3;

  [[gnu::noinline]] void make_room(std::size_t chunks) {
    ensure(size() + chunks <= Capacity, "the rollover is bounded");
    std::memmove(chunks_.data(), &chunks_[head_], size() * wire::kChunkBytes);
    tail_ -= std::exchange(head_, 0);
  }

  std::size_t head_ = 0;
  std::size_t tail_ = 0;
  std::array<Uint128, Capacity + kLeftOver> chunks_{};
};

}  // namespace flitlab::cachemem
