#include "link/io/data_link.h"

#include <algorithm>
#include <chrono>
#include <functional>
#include <utility>
#include <variant>

#include "base/ids.h"
#include "base/rules/io.h"
#include "link/io/timers.h"

namespace flitlab::io {
namespace {

using regs::aer::Cause;
using std::chrono::microseconds;
using wire::Dllp;
using wire::kFcTypes;
using wire::kSequenceNumbers;

/// 24,000 to 31,000 symbol times (§3.6.2.1). Taken at 8 GT/s, the slowest rate of CXL, for every rate.
constexpr Duration kReplayTimeout = microseconds{25};

Dllp flow_control(Dllp::Type type, wire::FcType fc_type, Credits credits) {
  return {.type = type, .fc_type = fc_type, .header_credits = credits.headers, .data_credits = credits.data};
}

Credits credits_of(const Dllp& dllp) { return {.headers = dllp.header_credits, .data = dllp.data_credits}; }

bool due(std::optional<Instant> deadline, Instant now) { return deadline && *deadline <= now; }

}  // namespace

DataLink::DataLink(const Config& config) : config_{config} {
  for (std::size_t i = 0; i < buffers_.size(); ++i) {
    ensure(config.buffers[i].headers <= 127 && config.buffers[i].data <= 2047, "credits need no scaling");
    buffers_[i] = CreditPool{config.buffers[i]};
  }
}

// Link state.

void DataLink::handle_link_up(Instant now) {
  handle_link_down();
  state_ = State::kFcInit1;
  init_dllps_due_ = kFcTypes.size();
  last_credit_activity_ = now;
}

void DataLink::handle_link_down() {
  DataLink fresh{config_};
  fresh.counters_ = counters_;
  fresh.bad_lcrcs_ = bad_lcrcs_;
  fresh.continuous_ = continuous_;
  fresh.tlps_ended_ = tlps_ended_ + 1;
  fresh.violations_ = std::move(violations_);
  *this = std::move(fresh);
}

void DataLink::handle_retrain(Instant now) {
  if (state_ == State::kInactive || retraining_since_) return;
  retraining_since_ = now;
  retrain_request_.reset();
  framer_.rewind();
  deframer_ = {};
  ++tlps_ended_;
  lost_framing_ = false;
}

void DataLink::handle_resume(Instant now) {
  if (!retraining_since_) return;
  if (replay_deadline_) *replay_deadline_ += now - *retraining_since_;
  if (init_deadline_) init_deadline_ = now;
  retraining_since_.reset();
  last_credit_activity_ = now;
  last_refresh_ = now;
  if (active()) schedule_updates();
}

// Reception.

void DataLink::handle_payload(Instant now, const wire::Payload& payload) {
  if (state_ == State::kInactive || lost_framing_) return;
  for (const wire::IoFrame& frame : deframer_.parse(payload)) {
    std::visit([&](const auto& found) { on_frame(now, found); }, frame);
  }
}

void DataLink::on_frame(Instant now, const wire::DllpBytes& bytes) {
  const std::optional<Dllp> dllp = wire::decode_dllp(bytes);
  if (!dllp) {
    ++counters_.crc_errors;
    errors_ |= bit(Cause::kBadDllp);
    return;
  }
  if (dllp->vc != 0) return;
  switch (dllp->type) {
    case Dllp::Type::kAck:
    case Dllp::Type::kNak: on_ack_or_nak(now, *dllp); break;
    case Dllp::Type::kInitFc1:
    case Dllp::Type::kInitFc2: on_init_fc(*dllp); break;
    case Dllp::Type::kUpdateFc:
      last_credit_activity_ = now;
      on_update_fc(*dllp);
      break;
    case Dllp::Type::kOther: break;
  }
  advance_init();
}

/// §3.6.3.1.
void DataLink::on_frame(Instant now, const wire::FramedTlp& frame) {
  ++tlps_ended_;
  if (state_ == State::kFcInit1 || frame.check == wire::FramedTlp::Check::kNullified) return;
  if (frame.check == wire::FramedTlp::Check::kBadLcrc) {
    ++counters_.crc_errors;
    errors_ |= bit(Cause::kBadTlp);
    schedule_nak();
    return;
  }

  const unsigned behind = (next_rcv_seq_ - frame.sequence) % kSequenceNumbers;
  if (behind > kSequenceNumbers / 2) {
    if (!nak_scheduled_) errors_ |= bit(Cause::kBadTlp);
    schedule_nak();  // One before it was lost.
  } else if (behind > 0) {
    if (!reply_due_) reply_due_ = Dllp::Type::kAck;  // A duplicate: our Ack was lost.
  } else {
    if (held_ == 0) last_refresh_ = now;
    accept(frame);
  }
}

void DataLink::on_frame(Instant /*now*/, const wire::FramingError& error) {
  if (retraining_since_) return;  // The tail of a TLP that the Recovery cut short.
  lost_framing_ = true;
  retrain_request_ = error.cause;
}

void DataLink::accept(const wire::FramedTlp& frame) {
  next_rcv_seq_ = (next_rcv_seq_ + 1) % kSequenceNumbers;
  nak_scheduled_ = false;
  reply_due_ = Dllp::Type::kAck;
  partner_initialised_ = true;
  advance_init();

  Expected<wire::Tlp> tlp = wire::decode_tlp(frame.bytes);
  if (!tlp) {
    violate(rules::kIoMalformedTlp, tlp.error().cause);
    return;
  }
  CreditPool& buffer = buffers_[raw(tlp->fc_type())];
  if (!buffer.covers(*tlp)) {
    violate(rules::kIoReceiverOverflow,
            fmt::format("{} came without {} credit", describe(*tlp), name(tlp->fc_type())));
    return;
  }
  buffer.use(*tlp);
  ++held_;
  received_.push() = std::move(*tlp);
}

void DataLink::schedule_nak() {
  if (!std::exchange(nak_scheduled_, true)) reply_due_ = Dllp::Type::kNak;
}

/// §3.6.2.2.
void DataLink::on_ack_or_nak(Instant now, const Dllp& dllp) {
  const bool nak = dllp.type == Dllp::Type::kNak;
  const std::optional<std::size_t> purged = retry_.acknowledge(dllp.sequence);
  if (!purged) {
    violate(rules::kIoAckSequence,
            fmt::format("{} of TLP {}, while {} are unacknowledged from {} on", nak ? "Nak" : "Ack",
                        dllp.sequence, retry_.size(), retry_.oldest_sequence()));
  } else if (retry_.empty()) {
    replay_deadline_.reset();
  } else if (nak) {
    begin_replay();
  } else if (*purged > 0) {
    replay_deadline_ = retraining_since_.value_or(now) + kReplayTimeout + config_.round_trip;
  }
}

void DataLink::on_init_fc(const Dllp& dllp) {
  const bool second = dllp.type == Dllp::Type::kInitFc2;
  if (state_ == State::kFcInit1) {
    queue_.credits(dllp.fc_type) = CreditPool{credits_of(dllp)};
    recorded_[raw(dllp.fc_type)] = true;
  } else if (second && active()) {
    update_due_[raw(dllp.fc_type)] = true;  // The partner may have missed all our InitFC2s.
  } else if (second) {
    partner_initialised_ = true;
  }
}

void DataLink::on_update_fc(const Dllp& dllp) {
  if (state_ == State::kFcInit1) return;
  partner_initialised_ = true;
  if (!queue_.credits(dllp.fc_type).update(credits_of(dllp))) {
    violate(rules::kIoCreditGrant,
            fmt::format("an UpdateFC sets the {} limits to {} headers and {} data credits",
                        name(dllp.fc_type), dllp.header_credits, dllp.data_credits));
  }
}

/// §3.4.1.
void DataLink::advance_init() {
  if (state_ == State::kFcInit1 && std::ranges::all_of(recorded_, std::identity{})) {
    state_ = State::kFcInit2;
    init_dllps_due_ = kFcTypes.size();
    init_deadline_.reset();
  } else if (state_ == State::kFcInit2 && partner_initialised_ && sent_init2_) {
    state_ = State::kActive;
    init_dllps_due_ = 0;
    init_deadline_.reset();
  }
}

std::optional<wire::Tlp> DataLink::receive() {
  std::optional<wire::Tlp> tlp = take();
  if (tlp) release(charge_of(*tlp));
  return tlp;
}

std::optional<wire::Tlp> DataLink::take() {
  if (received_.empty()) return std::nullopt;
  wire::Tlp tlp = std::move(received_.front());
  received_.pop();
  return tlp;
}

void DataLink::release(Charge charge) {
  ensure(held_-- > 0, "a buffer is freed once");
  const std::size_t type = raw(charge.type);
  if (buffers_[type].infinite()) return;
  buffers_[type].release(charge);
  update_due_[type] = true;
}

void DataLink::schedule_updates() {
  for (std::size_t i = 0; i < buffers_.size(); ++i)
    update_due_[i] = update_due_[i] || !buffers_[i].infinite();
}

// Transmission.

void DataLink::send(wire::Tlp tlp) {
  if (state_ != State::kInactive) queue_.push(std::move(tlp));
}

bool DataLink::has_dllp() const {
  return init_dllps_due_ > 0 || reply_due_ || std::ranges::any_of(update_due_, std::identity{});
}

bool DataLink::has_tlp() const {
  return retry_.has_unsent() || (active() && !flow_ && !retry_.full() && queue_.ready());
}

bool DataLink::has_payload() const {
  if (flow_is_short() && !continuous_) return false;
  return !retraining_since_ && (framer_.owes_payload() || has_dllp() || has_tlp());
}

void DataLink::poll_payload(Instant now, wire::Payload& payload) {
  if (!has_payload()) {
    payload = {};
    return;
  }
  if (flow_on_wire_) feed_flow();
  framer_.begin();
  while (has_dllp() && framer_.fits_dllp()) framer_.add(next_dllp(now));
  while (!has_dllp() && has_tlp() && framer_.fits_tlp()) frame_next_tlp(now);
  payload = framer_.payload();
}

/// In the order of priority that §3.6.2.1 recommends.
Dllp DataLink::next_dllp(Instant now) {
  if (reply_due_) {
    return {.type = *std::exchange(reply_due_, std::nullopt),
            .sequence = (next_rcv_seq_ - 1) % kSequenceNumbers};
  }
  if (init_dllps_due_ > 0) {
    const std::size_t type = kFcTypes.size() - init_dllps_due_--;
    const bool second = state_ == State::kFcInit2;
    if (init_dllps_due_ == 0) {
      init_deadline_ = now + kInitFcInterval + config_.round_trip;
      sent_init2_ = second;
      advance_init();
    }
    return flow_control(second ? Dllp::Type::kInitFc2 : Dllp::Type::kInitFc1, kFcTypes[type],
                        config_.buffers[type]);
  }
  const wire::FcType type = *std::ranges::find_if(kFcTypes, [&](auto t) { return update_due_[raw(t)]; });
  update_due_[raw(type)] = false;
  return flow_control(Dllp::Type::kUpdateFc, type, buffers_[raw(type)].limit());
}

void DataLink::frame_next_tlp(Instant now) {
  if (!retry_.has_unsent()) {
    TransmitQueue::Entry next = queue_.pop();
    last_credit_activity_ = now;
    if (next.flow && next.flow->end != Flow::End::kGood) {
      begin_flow(std::move(next.flow));
      handle_flow(now);
      return;
    }
    retry_.push(encode(next.flow ? next.flow->tlp : next.tlp));
  }
  const auto [sequence, bytes] = retry_.pop_unsent();
  frame(sequence, bytes);
  start_replay_timer(now);
}

void DataLink::frame(unsigned sequence, std::span<const std::uint8_t> bytes) {
  const std::uint32_t damage = bad_lcrcs_ > 0 ? 1 : 0;
  bad_lcrcs_ -= damage;
  framer_.add(sequence, bytes, /*nullified=*/false, damage);
}

void DataLink::start_replay_timer(Instant now) {
  if (!replay_deadline_)
    replay_deadline_ = retraining_since_.value_or(now) + kReplayTimeout + config_.round_trip;
}

void DataLink::begin_replay() {
  ++counters_.replays;
  replay_deadline_.reset();
  if (retry_.begin_replay() && !retraining_since_) {
    errors_ |= bit(Cause::kReplayRollover);
    retrain_request_ = "CXL.io REPLAY_NUM rollover: four replays without an Ack";
  }
}

// Timers and reports.

std::optional<Instant> DataLink::refresh_deadline() const {
  return held_ == 0 ? std::nullopt : std::optional{last_refresh_ + kUpdateFcInterval};
}

std::optional<Instant> DataLink::starvation_deadline() const {
  if (!active() || !queue_.starved()) return std::nullopt;
  return last_credit_activity_ + kUpdateFcTimeout + config_.round_trip;
}

std::optional<Instant> DataLink::poll_timeout() const {
  if (retraining_since_) return std::nullopt;
  const Instant first =
      std::min({init_deadline_.value_or(kNever), replay_deadline_.value_or(kNever),
                refresh_deadline().value_or(kNever), starvation_deadline().value_or(kNever)});
  return first == kNever ? std::nullopt : std::optional{first};
}

void DataLink::handle_timeout(Instant now) {
  if (retraining_since_) return;
  if (due(init_deadline_, now)) {
    init_deadline_.reset();
    init_dllps_due_ = kFcTypes.size();
  }
  if (due(replay_deadline_, now)) {
    errors_ |= bit(Cause::kReplayTimeout);
    begin_replay();
  }
  if (due(refresh_deadline(), now)) {
    last_refresh_ = now;
    schedule_updates();
  }
  if (due(starvation_deadline(), now)) {
    last_credit_activity_ = now;
    retrain_request_ = kStarved;
  }
}

std::optional<std::string_view> DataLink::poll_retrain_request() {
  return std::exchange(retrain_request_, std::nullopt);
}

void DataLink::violate(const Rule& rule, std::string detail) {
  violations_.push() = {.rule = &rule, .detail = std::move(detail)};
}

std::optional<DataLink::Violation> DataLink::poll_violation() {
  if (violations_.empty()) return std::nullopt;
  Violation violation = std::move(violations_.front());
  violations_.pop();
  return violation;
}

std::string DataLink::waiting_for() const {
  if (state_ == State::kFcInit1) return "the partner's InitFC1 DLLPs";
  if (state_ == State::kFcInit2) return "the partner's InitFC2 DLLPs";
  if (lost_framing_) return "a Recovery, after a framing error";
  if (const wire::Tlp* tlp = queue_.starved()) {
    return fmt::format("{} credit for {}", name(tlp->fc_type()), describe(*tlp));
  }
  if (flow_) return fmt::format("the rest of {}, which is cut through", describe(flow_->tlp));
  if (!retry_.empty()) return fmt::format("the Ack of TLP {}", retry_.oldest_sequence());
  if (!queue_.empty()) return "its turn to transmit";
  if (!received_.empty()) return fmt::format("the transaction layer to take {}", describe(received_.front()));
  return {};
}

}  // namespace flitlab::io
