#include "link/phy/flit_mode_path.h"

#include <algorithm>
#include <utility>

namespace flitlab::phy {

FlitModePath::FlitModePath(sim::Scheduler& scheduler, events::Stream& events, PortId id, Role role,
                           const Offer& offer, Duration rx_latency, Client& client, Hooks hooks)
    : send_timer_{scheduler, this, sim::calls<&FlitModePath::send>},
      receive_timer_{scheduler, this, sim::calls<&FlitModePath::receive>},
      width_timer_{scheduler, this, sim::calls<&FlitModePath::change_width>},
      client_{client},
      events_{events},
      id_{id},
      role_{role},
      offer_{offer},
      latency_{rx_latency},
      hooks_{std::move(hooks)},
      retry_{layout_, offer.retry_flits} {}

void FlitModePath::connect(FlitModePath& partner, Duration flight, Disturb disturb) {
  partner_ = &partner;
  flight_ = flight;
  journey_ = flight + partner.latency_;
  disturb_ = std::move(disturb);
}

void FlitModePath::open(const Outcome& outcome, wire::Framing framing, Instant origin, bool was_down) {
  open_ = true;
  outcome_ = outcome;
  framing_ = framing;
  layout_ = layout_of(outcome);
  if (was_down) {
    retry_ = {layout_, offer_.retry_flits};
    even_half_used_ = false;
  }
  width_ = partner_width_ = target_width_ = outcome.width;
  grid_ = {outcome.rate, framing, width_, origin};

  // The Nak Ignore Window is the Ack/Nak latency, a SKP and two flits, or 300 ns if that is less. That
  // latency has a flit each way, a wait for a boundary, and up to three flits with explicit numbers.
  const Duration latency =
      journey_ + partner_->journey_ + offer_.fec_latency + partner_->offer_.fec_latency + 6 * grid_.period();
  retry_.handle_l0(outcome.rate, std::min<Duration>(latency + grid_.skp_length() + 2 * grid_.period(),
                                                    std::chrono::nanoseconds{300}));
  due_ = requested_ = on_fec_path_ = false;
  told_ = 0;
  nops_owed_ = 0;
  accepted_ = 0;
  wake();

  // The partner may have reached L0 first.
  stage_ = layout_ == wire::Layout256::kLatencyOptimized ? Stage::kEvenCrc : Stage::kFec;
  if (!arrivals_.empty()) receive_timer_.set(std::max(arrival_due(), receive_timer_.now()));
  schedule_width();
}

void FlitModePath::close() {
  open_ = resizing_ = false;
  due_ = true;
  switch_at_ = kNever;
  send_timer_.cancel();
  receive_timer_.cancel();
  width_timer_.cancel();
}

void FlitModePath::drain() {
  while (open_ && !arrivals_.empty() && arrivals_.front().start - latency_ <= receive_timer_.now())
    advance_arrival();
  if (open_) take_bare_acks();
  close();
}

void FlitModePath::discard() {
  arrivals_.clear();
  bare_acks_.clear();
  lane_changes_.clear();
}

Counters FlitModePath::counters() const {
  Counters counters = counters_;
  for (std::size_t i = 0; open_ && i < bare_acks_.size(); ++i) {
    if (bare_acks_[i].number != 0 && bare_acks_[i].due <= receive_timer_.now()) ++counters.flits_received;
  }
  return counters;
}

}  // namespace flitlab::phy
