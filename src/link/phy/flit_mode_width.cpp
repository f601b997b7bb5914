// L0p, from the point where the two ends have agreed on a width: PCIe 6.2 §4.2.6.7.

#include <algorithm>
#include <bit>

#include "link/phy/flit_mode_path.h"

namespace flitlab::phy {

void FlitModePath::request_width(unsigned width) {
  if (!open_) return;
  ensure(std::has_single_bit(width) && width <= outcome_.width,
         "L0p uses a legal width up to the trained one");
  begin_width(width);
  schedule_width();
}

void FlitModePath::begin_width(unsigned width) {
  if (resizing_) {
    if (width != target_width_) hooks_.request_recovery("a change of width met another");
    return;
  }
  resizing_ = true;
  target_width_ = width;
  // The lanes that go idle send an EIOSQ in place of the next SKP. Those that wake must train first.
  if (width < width_) switch_at_ = grid_.skp_from(width_timer_.now());
  if (width > width_) show_partner(false);
}

void FlitModePath::show_partner(bool done) {
  partner_->lane_changes_.push({width_timer_.now() + flight_, target_width_, done});
  partner_->schedule_width();
}

/// An EIOSQ counts as an Ack, and so does a lane that leaves electrical idle.
void FlitModePath::see(const LaneChange& change) {
  begin_width(change.width);
  if (!open_) return;
  if (change.done) {
    partner_width_ = change.width;
  } else {
    switch_at_ = grid_.skp_from(width_timer_.now() +
                                std::max(offer_.l0p_exit_latency, partner_->offer_.l0p_exit_latency));
  }
}

void FlitModePath::change_width() {
  const Instant now = width_timer_.now();
  for (; open_ && !lane_changes_.empty() && lane_changes_.front().at <= now; lane_changes_.pop())
    see(lane_changes_.front());
  if (switch_at_ == now) {
    switch_at_ = kNever;
    width_ = target_width_;
    grid_ = {outcome_.rate, framing_, width_, now + grid_.skp_length()};
    if (BareAck* ack = bare_ack_here()) ack->due = ack->start + bare_ack_time();
    show_partner(true);
  }
  if (resized()) {
    resizing_ = false;
    client_.on_width(width_);
  }
  schedule_width();
}

void FlitModePath::schedule_width() {
  if (!open_) return;
  const Instant now = width_timer_.now();
  const Instant next = std::min(switch_at_, lane_changes_.empty() ? kNever : lane_changes_.front().at);
  width_timer_.set(resized() ? now : std::max(next, now));
}

}  // namespace flitlab::phy
