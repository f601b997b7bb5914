#pragma once

#include <cstdint>

#include "base/field.h"
#include "base/time.h"
#include "wire/signal.h"

namespace flitlab::phy {

/// The instants at which a flit may begin: back to back, with a gap for each SKP Ordered Set. In PCIe
/// Non-Flit Mode the unit is 64 bytes of the stream.
class FlitGrid {
 public:
  FlitGrid() = default;
  FlitGrid(wire::Rate rate, wire::Framing framing, unsigned width, Instant origin);

  /// The first boundary not yet used.
  [[nodiscard]] Instant next() const { return next_; }
  [[nodiscard]] Duration period() const { return period_; }
  /// A SKP follows the flit that begins at next().
  [[nodiscard]] bool last_in_frame() const { return index_ == last_index_; }
  /// Boundaries before next().
  [[nodiscard]] std::uint64_t position() const;
  /// When the first SKP begins that does not begin before `at`.
  [[nodiscard]] Instant skp_from(Instant at) const;
  [[nodiscard]] Duration skp_length() const { return frame_length_ - last_offset_ - period_; }

  void advance() {
    next_ += period_;
    if (index_++ == last_index_) [[unlikely]] {
      index_ = 0;
      next_ = frame_ += frame_length_;
    }
  }

  /// Passes over the boundaries before `now`, at which NULL flits were sent.
  void seek(Instant now) {
    if (now <= next_) return;
    if (now > frame_ + last_offset_) [[unlikely]] {
      seek_frame(now);
      if (now <= next_) return;
    }
    const auto ahead = static_cast<std::uint64_t>((now - frame_ + period_).count() - 1);
    index_ = static_cast<unsigned>((Uint128{ahead} * reciprocal_) >> 64U);
    next_ = frame_ + index_ * period_;
  }

 private:
  void seek_frame(Instant now);

  Instant next_;
  Duration period_{};
  unsigned index_ = 0;
  unsigned last_index_ = 0;
  Instant frame_;
  Duration last_offset_{};
  std::uint64_t reciprocal_ = 0;  // 2^64 / period, rounded up. Exact for any offset within a frame.
  Duration frame_length_{};
  Instant origin_;
};

}  // namespace flitlab::phy
