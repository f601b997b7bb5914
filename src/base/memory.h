#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>

// A run spends much of its time waiting for the processor's caches. These spare it some of that.

namespace flitlab {

inline constexpr std::size_t kCacheLineBytes = 64;

/// Brings an item into the cache, or its first `Bytes`. A pointer that leads nowhere does no harm.
template <typename T, std::size_t Bytes = sizeof(T)>
[[gnu::always_inline]] inline void prefetch(const T* item) {
  const auto address = std::bit_cast<std::uintptr_t>(item);
#pragma GCC unroll 16
  for (std::size_t at = 0; at < Bytes; at += kCacheLineBytes)
    __builtin_prefetch(std::bit_cast<const void*>(address + at));
  if constexpr ((Bytes - 1) % kCacheLineBytes >= alignof(T))
    __builtin_prefetch(std::bit_cast<const void*>(address + Bytes - 1));
  asm volatile("");  // Or g++ takes the caller for a function without effect, and drops the call.
}

void* allocate_table(std::size_t bytes);
void free_table(void* table, std::size_t bytes);

/// For a table that is read at random. A large one lies in huge pages, where the kernel has them.
template <typename T>
struct TableAllocator {
  using value_type = T;  // NOLINT(readability-identifier-naming): the library's name.

  TableAllocator() = default;
  template <typename Other>
  explicit TableAllocator(TableAllocator<Other> /*other*/) {}

  T* allocate(std::size_t count) { return static_cast<T*>(allocate_table(count * sizeof(T))); }
  void deallocate(T* table, std::size_t count) { free_table(table, count * sizeof(T)); }
  bool operator==(const TableAllocator&) const = default;
};

}  // namespace flitlab
