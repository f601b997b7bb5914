#include "base/memory.h"

#include <sys/mman.h>

#include <new>

namespace flitlab {
namespace {

constexpr std::size_t kHugePageBytes = std::size_t{2} << 20U;

std::align_val_t alignment_for(std::size_t bytes) {
  return std::align_val_t{bytes < kHugePageBytes ? kCacheLineBytes : kHugePageBytes};
}

}  // namespace

void* allocate_table(std::size_t bytes) {
  if (bytes < kHugePageBytes) return ::operator new(bytes, alignment_for(bytes));
  const std::size_t whole_pages = (bytes + kHugePageBytes - 1) / kHugePageBytes * kHugePageBytes;
  void* table = ::operator new(whole_pages, alignment_for(bytes));
  madvise(table, whole_pages, MADV_HUGEPAGE);
  return table;
}

void free_table(void* table, std::size_t bytes) { ::operator delete(table, alignment_for(bytes)); }

}  // namespace flitlab
