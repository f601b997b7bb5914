#include <algorithm>
#include <bit>
#include <limits>
#include <numeric>

#include "formats/quantity.h"
#include "formats/scenario/resolve.h"

namespace flitlab::formats::scenario {
namespace {

using Description = fabric::Description;
using sw::Mrd;

std::uint64_t lowest_bit(std::uint64_t value) { return std::uint64_t{1} << std::countr_zero(value); }
std::uint16_t exponent_of(std::uint64_t size) { return static_cast<std::uint16_t>(std::countr_zero(size)); }

class MrdResolver {
 public:
  MrdResolver(const Named<Draft::Region>& draft, const Directory& directory, const Description& description,
              Description::Region& region)
      : table_{*draft.node},
        draft_{draft.value},
        directory_{directory},
        description_{description},
        region_{region} {}

  Expected<> resolve() {
    std::uint64_t least = std::numeric_limits<std::uint64_t>::max();
    for (std::size_t i = 0; i < region_.targets.size(); ++i) least = std::min(least, capacity_of(i));
    size_ = region_.translated.emplace(draft_.size.value_or(least * region_.targets.size()));
    if (size_ % (1U << Mrd::kMinExponent) != 0)
      return table_.at("size").refuse("{} is not a multiple of 4KiB", table_.at("size").describe());
    mrd_size_ = draft_.mrd_size.value_or(lowest_bit(size_ | least));
    if (draft_.mrds.empty()) return tile();
    std::vector<std::size_t> by_time(draft_.mrds.size());
    std::iota(by_time.begin(), by_time.end(), 0);
    std::ranges::stable_sort(by_time, {}, [this](std::size_t i) { return draft_.mrds[i].at; });
    for (const std::size_t i : by_time) {
      if (auto done = add_listed(draft_.mrds[i], table_.at("mrds").children[i]); !done) return done;
    }
    return {};
  }

 private:
  [[nodiscard]] std::uint64_t capacity_of(std::size_t target) const {
    return description_.devices[region_.targets[target].device].config.share();
  }

  Expected<> tile() {
    const Node& blamed = table_.at("mrd_size");
    if (size_ / mrd_size_ > sw::MrdTable::kMaxSize) {
      return blamed.refuse(
          "{} in MRDs of {} takes {} of them, and the limit is {}: give the region a smaller `size`",
          format_bytes(size_), format_bytes(mrd_size_), size_ / mrd_size_, sw::MrdTable::kMaxSize);
    }
    const std::size_t targets = region_.targets.size();
    for (std::uint64_t i = 0; i * mrd_size_ < size_; ++i) {
      const Mrd mrd{.base = Hpa{i * mrd_size_},
                    .exponent = exponent_of(mrd_size_),
                    .target = static_cast<std::uint16_t>(i % targets),
                    .target_base = i / targets * mrd_size_};
      if (auto done = add({mrd}, blamed); !done) return done;
    }
    return {};
  }

  Expected<> add_listed(const Draft::Mrd& listed, const Node& node) {
    Mrd mrd{.base = Hpa{listed.offset},
            .exponent = listed.size_field ? static_cast<std::uint16_t>(Mrd::kSize.get(*listed.size_field))
                                          : exponent_of(listed.size.value_or(mrd_size_)),
            .target_base = listed.target_base.value_or(listed.offset),
            .attributes = static_cast<std::uint8_t>((listed.writable ? Mrd::kWritable : 0) |
                                                    (listed.secure ? Mrd::kSecure : 0) |
                                                    (listed.cacheable ? Mrd::kCacheable : 0))};
    if (listed.target) {
      const auto named = find_targets(*listed.target, directory_, description_);
      if (!named) return tl::unexpected{named.error()};
      const auto found = std::ranges::find(region_.targets, named->front());
      if (named->size() > 1 || found == region_.targets.end())
        return listed.target->node->refuse("'{}' is not a single one of the region's targets",
                                           listed.target->name);
      mrd.target = static_cast<std::uint16_t>(found - region_.targets.begin());
    }
    const Mrd* same = seen_.at_or_below(mrd.base);
    if (!listed.at && same != nullptr && same->base == mrd.base)
      return node.refuse("it overlaps the MRD at {:#x}", raw(mrd.base));
    return add({mrd, listed.at}, node);
  }

  Expected<> add(const Description::Mrd& described, const Node& blamed) {
    const Mrd& mrd = described.mrd;
    if (raw(mrd.base) + mrd.size() > size_)
      return blamed.refuse("the MRD at {:#x} ends past the region's {}", raw(mrd.base), format_bytes(size_));
    if (mrd.target_base + mrd.size() > capacity_of(mrd.target)) {
      return blamed.refuse("the MRD at {:#x} ends past the {} of '{}'", raw(mrd.base),
                           format_bytes(capacity_of(mrd.target)),
                           name_of(description_, region_.targets[mrd.target]));
    }
    if (const Expected<> done = seen_.set(mrd); !done) return blamed.refuse("{}", done.error().cause);
    region_.mrds.push_back(described);
    return {};
  }

  const Node& table_;
  const Draft::Region& draft_;
  const Directory& directory_;
  const Description& description_;
  Description::Region& region_;
  std::uint64_t size_ = 0;
  std::uint64_t mrd_size_ = 0;
  sw::MrdTable seen_;
};

}  // namespace

Expected<> resolve_mrds(const Named<Draft::Region>& draft, const Directory& directory,
                        const Description& description, Description::Region& region) {
  return MrdResolver{draft, directory, description, region}.resolve();
}

}  // namespace flitlab::formats::scenario
