#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>

#include "link/cachemem/receive_credits.h"
#include "wire/control256.h"

namespace flitlab::cachemem {

/// Returns credits in the CRD field of 256B flits (CXL 3.1 §4.3.5).
class CreditReturn256 : public ReceiveCredits<wire::kClasses256> {
 public:
  /// `way` is that of the messages received.
  CreditReturn256(Direction way, const Buffers& buffers) : ReceiveCredits{buffers}, way_{way} {}

  [[nodiscard]] unsigned most_owed() const {
    unsigned most = 0;
    for (std::size_t type = 0; type < wire::kClasses256; ++type) most = std::max(most, owed(type));
    return most;
  }

  /// Two classes that share a part of the field take turns, so that neither can starve the other.
  std::uint16_t take_field() {
    return way_ == Direction::kDown ? take_parts(Direction::kDown) : take_parts(Direction::kUp);
  }

 private:
  [[gnu::always_inline]] std::uint16_t take_parts(Direction way) {
    std::uint32_t bits = 0;
#pragma GCC unroll 3
    for (std::size_t i = 0; i < 3; ++i) {
      const wire::crd::Part& part = wire::crd::kParts[raw(way)][i];
      const bool is_mem = owed(part.mem) > 0 && (owed(part.cache) == 0 || !mem_went_last_[i]);
      const std::size_t type = is_mem ? part.mem : part.cache;
      if (owed(type) == 0) continue;
      const unsigned step = std::min(owed(type) / 4, 4U);
      grant(type, wire::crd::kCounts[step]);
      mem_went_last_[i] = is_mem;
      bits |= part.bits.of((is_mem ? wire::crd::kMem : 0) + wire::crd::kFirstCode[raw(way)] + step);
    }
    return static_cast<std::uint16_t>(bits);
  }

  Direction way_;
  std::array<bool, 3> mem_went_last_{};
};

}  // namespace flitlab::cachemem
