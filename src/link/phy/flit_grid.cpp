#include "link/phy/flit_grid.h"

#include "link/phy/timing.h"

namespace flitlab::phy {
namespace {

unsigned unit_bytes(wire::Framing framing) {
  using Unit = wire::Framing::Unit;
  return framing.unit == Unit::kFlit68 ? 68 : framing.unit == Unit::kFlit256 ? 256 : 64;
}

}  // namespace

FlitGrid::FlitGrid(wire::Rate rate, wire::Framing framing, unsigned width, Instant origin)
    : next_{origin},
      period_{stream_time(rate, framing, width, unit_bytes(framing))},
      last_index_{frame(rate, framing, width).data_blocks * 16 * width / unit_bytes(framing) - 1},
      frame_{origin},
      last_offset_{last_index_ * period_},
      reciprocal_{~std::uint64_t{0} / static_cast<std::uint64_t>(period_.count()) + 1},
      frame_length_{frame(rate, framing, width).length},
      origin_{origin} {}

std::uint64_t FlitGrid::position() const {
  return static_cast<std::uint64_t>((frame_ - origin_) / frame_length_) * (last_index_ + 1) + index_;
}

Instant FlitGrid::skp_from(Instant at) const {
  return boundary_from(at, origin_ + last_offset_ + period_, frame_length_);
}

[[gnu::noinline]] void FlitGrid::seek_frame(Instant now) {
  next_ = frame_ = boundary_from(now - last_offset_, frame_, frame_length_);
  index_ = 0;
}

}  // namespace flitlab::phy
