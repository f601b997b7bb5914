#include "switch/mem/tlb.h"

#include <algorithm>
#include <bit>

namespace flitlab::sw {

std::span<Tlb::Entry> Tlb::set_of(Hpa address, unsigned exponent) {
  return std::span{entries_}.subspan((raw(address) >> exponent) % sets_ * ways_, ways_);
}

/// When all would be recent, only the one just used stays so.
void Tlb::touch(std::span<Entry> set, Entry& used) {
  used.recent = true;
  if (!std::ranges::all_of(set, &Entry::recent)) return;
  for (Entry& entry : set) entry.recent = &entry == &used && set.size() > 1;
}

const Mrd* Tlb::look_up(Hpa address) {
  for (std::uint64_t rest = exponents_; rest != 0; rest &= rest - 1) {
    const std::span set = set_of(address, static_cast<unsigned>(std::countr_zero(rest)));
    for (Entry& entry : set) {
      if (!entry.valid || !entry.mrd.covers(address)) continue;
      touch(set, entry);
      return &entry.mrd;
    }
  }
  return nullptr;
}

void Tlb::fill(Hpa address, const Mrd& mrd) {
  entries_.resize(sets_ * ways_);
  exponents_ |= std::uint64_t{1} << mrd.exponent;
  const std::span set = set_of(address, mrd.exponent);
  auto victim = std::ranges::find(set, false, &Entry::valid);
  if (victim == set.end()) victim = std::ranges::find(set, false, &Entry::recent);
  *victim = {.mrd = mrd, .valid = true};
  touch(set, *victim);
}

void Tlb::invalidate(Hpa base) {
  for (Entry& entry : entries_) {
    if (entry.mrd.base == base) entry = {};
  }
}

void Tlb::invalidate(const MrdChanges& changes) {
  for (Entry& entry : entries_) {
    if (entry.valid && changes.contains(entry.mrd.base)) entry = {};
  }
}

}  // namespace flitlab::sw
