#pragma once

#include <cstdint>
#include <map>
#include <optional>

#include "base/error.h"
#include "base/field.h"
#include "base/ids.h"

namespace flitlab::sw {

/// A descriptor of the translation unit. It is ours: the standard's switch forwards addresses unchanged.
struct Mrd {
  static constexpr Field kSize{"Size", 0, 12};
  static constexpr unsigned kMinExponent = 12;
  static constexpr unsigned kMaxExponent = 52;

  // Attributes. The other five bits are reserved.
  static constexpr std::uint8_t kWritable = 1;
  static constexpr std::uint8_t kSecure = 2;     ///< Only a trusted host gets through.
  static constexpr std::uint8_t kCacheable = 4;  ///< When clear, requests say that the host keeps no copy.

  Hpa base{};
  std::uint16_t exponent = kMinExponent;  ///< The size is two to this power.
  std::uint16_t target = 0;               ///< The Port Number of a vPPB.
  std::uint64_t target_base = 0;
  std::uint8_t attributes = kWritable | kCacheable;

  /// One with any other exponent covers nothing.
  [[nodiscard]] constexpr bool has_size() const {
    return exponent >= kMinExponent && exponent <= kMaxExponent;
  }
  [[nodiscard]] constexpr std::uint64_t size() const { return has_size() ? std::uint64_t{1} << exponent : 0; }
  [[nodiscard]] constexpr bool covers(Hpa address) const { return raw(address) - raw(base) < size(); }
  [[nodiscard]] constexpr bool has(std::uint8_t attribute) const { return (attributes & attribute) != 0; }
  [[nodiscard]] constexpr Hpa translate(Hpa address) const {
    return Hpa{target_base + (raw(address) - raw(base))};
  }

  bool operator==(const Mrd&) const = default;
};

/// By base: the MRD that is to be there, or none.
using MrdChanges = std::map<Hpa, std::optional<Mrd>>;

/// One host's descriptors, of which no two overlap.
class MrdTable {
 public:
  static constexpr std::size_t kMaxSize = 1U << 16U;

  /// Replaces one that has the same base.
  Expected<> set(const Mrd& mrd);
  /// All of them or none. It gives the changes that undo them.
  Expected<MrdChanges> change(const MrdChanges& changes);

  /// Null if none covers the address.
  [[nodiscard]] const Mrd* find(Hpa address) const;
  /// The one with the highest base that is not above the address, or null.
  [[nodiscard]] const Mrd* at_or_below(Hpa address) const;
  [[nodiscard]] std::size_t size() const { return by_base_.size(); }
  [[nodiscard]] const std::map<Hpa, Mrd>& by_base() const { return by_base_; }

 private:
  std::map<Hpa, Mrd> by_base_;
};

}  // namespace flitlab::sw
