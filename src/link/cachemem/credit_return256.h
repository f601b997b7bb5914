#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>

#include "wire/control256.h"

namespace flitlab::cachemem {

/// The receiver's side of flow control in 256B mode (CXL 3.1 §4.3.5): buffers that are free but not yet
/// advertised, and credits that the partner holds.
class CreditReturn256 {
 public:
  using Buffers = std::array<unsigned, wire::kClasses256>;

  /// `way` is that of the messages received.
  CreditReturn256(Direction way, const Buffers& buffers) : way_{way}, owed_{buffers} {
    for (const unsigned credits : buffers) total_owed_ += credits;
  }

  [[nodiscard]] bool any_owed() const { return total_owed_ > 0; }
  [[nodiscard]] unsigned owed(std::size_t type) const { return owed_[type]; }
  [[nodiscard]] unsigned most_owed() const { return std::ranges::max(owed_); }

  /// A message arrived. False if its sender had no credit.
  bool spend(std::size_t type) {
    if (granted_[type] == 0) return false;
    --granted_[type];
    return true;
  }

  /// Its buffer is free again.
  void release(std::size_t type) {
    ++owed_[type];
    ++total_owed_;
  }

  /// The CRD field. Two classes that share a part of it take turns, so that neither can starve the other.
  std::uint16_t take_field() {
    if (total_owed_ == 0) return 0;
    std::uint32_t bits = 0;
    for (std::size_t i = 0; i < mem_went_last_.size(); ++i) {
      const wire::crd::Part& part = wire::crd::kParts[raw(way_)][i];
      const bool is_mem = owed_[part.mem] > 0 && (owed_[part.cache] == 0 || !mem_went_last_[i]);
      const std::size_t type = is_mem ? part.mem : part.cache;
      if (owed_[type] == 0) continue;
      const unsigned step = std::min(owed_[type] / 4, 4U);
      const unsigned credits = wire::crd::kCounts[step];
      owed_[type] -= credits;
      total_owed_ -= credits;
      granted_[type] += credits;
      mem_went_last_[i] = is_mem;
      bits |= part.bits.of((is_mem ? wire::crd::kMem : 0) + wire::crd::kFirstCode[raw(way_)] + step);
    }
    return static_cast<std::uint16_t>(bits);
  }

 private:
  Direction way_;
  Buffers owed_;
  Buffers granted_{};
  unsigned total_owed_ = 0;
  std::array<bool, 3> mem_went_last_{};
};

}  // namespace flitlab::cachemem
