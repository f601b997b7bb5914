#include "switch/mem/mrd.h"

#include <iterator>

#include "wire/message_fields.h"

namespace flitlab::sw {

Expected<> MrdTable::set(const Mrd& mrd) {
  constexpr std::uint64_t kLimit = std::uint64_t{1} << wire::kAddressBits;
  constexpr std::uint64_t kPage = std::uint64_t{1} << Mrd::kMinExponent;
  if (raw(mrd.base) % kPage != 0 || mrd.target_base % kPage != 0)
    return fail({}, "its base and target base must be multiples of 4 KiB");
  if (std::max(raw(mrd.base), mrd.target_base) > kLimit - mrd.size())
    return fail({}, "it does not fit the 52 address bits of CXL.mem");

  const Mrd* below = find(mrd.base);
  const auto above = by_base_.upper_bound(mrd.base);
  const Mrd* other = below != nullptr && below->base != mrd.base           ? below
                     : above != by_base_.end() && mrd.covers(above->first) ? &above->second
                                                                           : nullptr;
  if (other) return fail({}, "it overlaps the MRD at {:#x}", raw(other->base));
  if (size() == kMaxSize && !by_base_.contains(mrd.base))
    return fail({}, "the table is full, with {} MRDs", kMaxSize);
  by_base_[mrd.base] = mrd;
  return {};
}

Expected<MrdChanges> MrdTable::change(const MrdChanges& changes) {
  MrdChanges undo;
  for (const auto& [base, mrd] : changes) {
    const auto old = by_base_.extract(base);
    undo[base] = old ? std::optional{old.mapped()} : std::nullopt;
  }
  for (const auto& [base, mrd] : changes) {
    const Expected<> done = mrd ? set(*mrd) : Expected<>{};
    if (done) continue;
    for (const auto& [changed, old] : undo)
      old ? void(by_base_[changed] = *old) : void(by_base_.erase(changed));
    return fail({}, "the MRD at {:#x} is refused: {}", raw(base), done.error().cause);
  }
  return undo;
}

const Mrd* MrdTable::at_or_below(Hpa address) const {
  const auto above = by_base_.upper_bound(address);
  return above == by_base_.begin() ? nullptr : &std::prev(above)->second;
}

const Mrd* MrdTable::find(Hpa address) const {
  const Mrd* candidate = at_or_below(address);
  return candidate != nullptr && candidate->covers(address) ? candidate : nullptr;
}

}  // namespace flitlab::sw
