#pragma once

#include <algorithm>
#include <cstdint>
#include <span>

#include "base/random.h"
#include "link/phy/bit_errors.h"

namespace flitlab::phy {

/// Bursts of errors, each along one lane of a stream that is striped by bytes. The first and last bits of a
/// burst are wrong, and each between them with a chance of one half. Two bursts never overlap.
class BurstErrors {
 public:
  /// `rate` is the chance that a burst begins at a given bit.
  BurstErrors(double rate, unsigned length, Random random)
      : starts_{rate, random.fork("starts")}, random_{random}, length_{std::max(length, 1U)} {
    draw(0);
  }

  /// Clean bits before the next that may be wrong.
  [[nodiscard]] std::uint64_t gap() const { return gap_; }

  /// Lets no more than gap() bits go by.
  void skip(std::uint64_t bits) { gap_ -= std::min(bits, gap_); }

  void damage(std::span<std::uint8_t> bytes, unsigned width) {
    const std::uint64_t bits = 8 * bytes.size();
    while (gap_ < bits) {
      if (left_ == length_ || left_ == 1 || random_.below(2) == 0)
        bytes[gap_ / 8] ^= static_cast<std::uint8_t>(1U << (gap_ % 8));
      if (--left_ == 0) {
        draw(gap_ + 1);
      } else {
        gap_ += gap_ % 8 == 7 ? (8 * width) - 7 : 1;
      }
    }
    gap_ -= bits;
  }

 private:
  void draw(std::uint64_t from) {
    gap_ = from + starts_.gap();
    starts_.skip(starts_.gap() + 1);
    left_ = length_;
  }

  BitErrors starts_;
  Random random_;
  unsigned length_;
  unsigned left_ = 0;  // Bits of the present burst.
  std::uint64_t gap_ = 0;
};

}  // namespace flitlab::phy
