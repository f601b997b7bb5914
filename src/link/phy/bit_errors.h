#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <span>

#include "base/random.h"

namespace flitlab::phy {

/// Independent errors in a stream of bits. It draws the gap to the next, so clean bits cost nothing.
class BitErrors {
 public:
  BitErrors(double ber, Random random) : log_of_clean_{std::log1p(-ber)}, random_{random}, gap_{draw()} {}

  /// Clean bits before the next error.
  [[nodiscard]] std::uint64_t gap() const { return gap_; }

  /// Lets `bits` go by untouched. An error among them is forgotten, which leaves the rest independent.
  void skip(std::uint64_t bits) { gap_ = bits <= gap_ ? gap_ - bits : draw(); }

  void damage(std::span<std::uint8_t> bytes) {
    const std::uint64_t bits = 8 * bytes.size();
    for (; gap_ < bits; gap_ += 1 + draw()) bytes[gap_ / 8] ^= static_cast<std::uint8_t>(1U << (gap_ % 8));
    gap_ -= bits;
  }

 private:
  std::uint64_t draw() {
    constexpr double kForEver = 0x1p62;
    if (log_of_clean_ == 0) return static_cast<std::uint64_t>(kForEver);
    return static_cast<std::uint64_t>(std::min(std::log(random_.unit()) / log_of_clean_, kForEver));
  }

  double log_of_clean_;
  Random random_;
  std::uint64_t gap_;
};

}  // namespace flitlab::phy
