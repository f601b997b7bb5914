#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "switch/mem/mrd.h"

namespace flitlab::sw {

/// A set-associative cache of whole MRDs, with one bit of pseudo-LRU for each entry.
///
/// The set is chosen by the address bits above an MRD's size. A look-up does not know that size, so it tries
/// each that is in use.
class Tlb {
 public:
  Tlb(std::size_t sets, std::size_t ways) : sets_{sets}, ways_{ways} {}

  /// Null on a miss.
  const Mrd* look_up(Hpa address);
  void fill(Hpa address, const Mrd& mrd);
  /// Drops the entries of the MRD with this base.
  void invalidate(Hpa base);
  void invalidate(const MrdChanges& changes);

 private:
  struct Entry {
    Mrd mrd;
    bool valid = false;
    bool recent = false;
  };

  std::span<Entry> set_of(Hpa address, unsigned exponent);
  static void touch(std::span<Entry> set, Entry& used);

  std::size_t sets_;
  std::size_t ways_;
  std::vector<Entry> entries_;   // Empty until the first fill.
  std::uint64_t exponents_ = 0;  // A bit for each that has been filled.
};

}  // namespace flitlab::sw
