// What goes out at each flit boundary.

#include "link/phy/flit_mode_path.h"
#include "wire/seal256.h"

namespace flitlab::phy {

using wire::Layout256;
using wire::Part256;
using wire::Protocol;
using Source = FlitRetry::Source;

void FlitModePath::send() {
  partner_->arrivals_.prefetch_spare();
  retry_.prefetch();
  take_bare_acks();
  if (grid_.next() != after_last_) retry_.handle_rest();
  fill_boundary();
  grid_.advance();
  if (!open_) [[unlikely]] {  // Recovery has been asked for.
    return;
  }
  due_ = requested_ || !at_rest();
  if (due_) send_timer_.set(grid_.next());
}

void FlitModePath::fill_boundary() {
  wire::Flit256& flit = partner_->arrivals_.spare().flit;
  const bool io_allowed = grid_.next() != io_barred_at_;
  switch (retry_.poll_source(nops_owed_ == 0, io_allowed, counters_)) {
    case Source::kClient:
      if (requested_ && send_from_client(flit, io_allowed)) return;
      // While the retry buffer is full, each NOP flit counts toward the replay timeout.
      if (at_rest() && retry_.has_room() && send_bare_ack()) return;
      break;
    case Source::kReplay: {
      const wire::Header256 header = retry_.send_replay(flit, grid_.next());
      busy_ += grid_.period();
      launch(header, header.type == Protocol::kIo, Client::Spoil::kNo);
      return;
    }
    case Source::kNop:
      if (nops_owed_ > 0) --nops_owed_;
      break;
    case Source::kRollover: hooks_.request_recovery("FLIT_REPLAY_NUM rolled over"); return;
    case Source::kHandshakeTimeout:
      hooks_.request_recovery("the sequence number handshake timed out");
      return;
  }
  flit = {};
  launch(retry_.send_nop(flit, false), false, Client::Spoil::kNo);
}

bool FlitModePath::send_from_client(wire::Flit256& flit, bool io_allowed) {
  requested_ = false;
  const Client::Polled256 polled = client_.poll_flit256(flit, {io_allowed, retry_.has_room()});
  requested_ |= polled.more;
  if (polled.protocol == Protocol::kNull) return false;

  const bool is_io = polled.protocol == Protocol::kIo;
  ensure(is_io ? io_allowed : layout_ != Layout256::kPcie && !polled.nop,
         "a flit is of a type that is allowed");
  ensure(!polled.withdrawn || polled.spoil != Client::Spoil::kNo, "only a spoilt flit is withdrawn");
  if (polled.nop) {
    launch(retry_.send_nop(flit, polled.dllp_type), true, polled.spoil);
    return true;
  }
  busy_ += grid_.period();
  if (!polled.withdrawn) ++counters_.flits_sent;
  if (polled.empty) ++counters_.empty_flits;
  launch(
      retry_.send_payload(flit, polled.protocol, is_io && polled.dllp_type, !polled.withdrawn, grid_.next()),
      is_io, polled.spoil);
  return true;
}

void FlitModePath::launch(wire::Header256 header, bool is_io, Client::Spoil spoil) {
  Arrival& arrival = partner_->arrivals_.spare();
  const Instant start = grid_.next();
  arrival.start = start + journey_;
  arrival.period = grid_.period();
  seal(arrival.flit, layout_);
  told_ = header.command == wire::ReplayCommand::kAck ? header.sequence : 0;
  if (header.sequence == 0) ++counters_.nop_hints;
  if (spoil != Client::Spoil::kNo) [[unlikely]] {
    const Part256 half = spoil == Client::Spoil::kEvenHalf ? Part256::kEvenHalf : Part256::kOddHalf;
    invert_crc(arrival.flit, layout_ == Layout256::kLatencyOptimized ? half : Part256::kWhole);
    told_ = 0;
  }
  events_.phy.flits256.emit([&] { return events::Flit256Sent{start, id_, layout_, width_, arrival.flit}; });

  if (BareAck* displaced = bare_ack_here()) {
    displaced->number = 0;  // The channel has let this boundary pass already.
  } else if (undisturbed_ > 0) [[likely]] {
    --undisturbed_;
  } else {
    disturb_(arrival.flit, width_);
    // If it is lost, the NOP flit after it matters.
    if (wire::Flit256 copy = arrival.flit; !check(copy, layout_).valid) told_ = 0;
  }

  // An ordered set parts two flits as well as a flit does (CXL 3.1 §6.4.1.3.2).
  if (is_io && outcome_.io_throttle && is_downstream(role_)) io_barred_at_ = start + grid_.period();
  after_last_ = start + grid_.period() + (grid_.last_in_frame() ? grid_.skp_length() : Duration{});
  partner_->arrivals_.push_spare();
  if (partner_->arrivals_.size() == 1 && partner_->open_)
    partner_->receive_timer_.set(partner_->arrival_due());
}

/// A flit has come, which may have changed what this port has to say.
void FlitModePath::acknowledge() {
  if (due_) return;
  grid_.seek(send_timer_.now());
  if (!at_rest() || !send_bare_ack()) wake();
}

/// Lets the NOP flit at the next boundary bring the partner up to date. False if it has to be built.
bool FlitModePath::send_bare_ack() {
  const std::uint16_t number = retry_.receiver().last_accepted();
  if (number == told_) return true;
  if (BareAck* ack = bare_ack_here()) {
    ack->number = number;
  } else if (undisturbed_ > 0) {
    --undisturbed_;
    const Instant start = grid_.next() + journey_;
    partner_->bare_acks_.push({start, start + bare_ack_time(), number});
  } else {
    return false;
  }
  told_ = number;
  events_.phy.bare_acks.emit([&] { return events::BareAckSent{grid_.next(), id_, layout_, number}; });
  return true;
}

Duration FlitModePath::bare_ack_time() const {
  return grid_.period() +
         (layout_ == Layout256::kLatencyOptimized ? Duration{} : partner_->offer_.fec_latency);
}

FlitModePath::BareAck* FlitModePath::bare_ack_here() {
  Ring<BareAck>& acks = partner_->bare_acks_;
  return !acks.empty() && acks.back().start == grid_.next() + journey_ ? &acks.back() : nullptr;
}

}  // namespace flitlab::phy
