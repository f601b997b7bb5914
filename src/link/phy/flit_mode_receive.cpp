// What becomes of each flit that arrives: CXL 3.1 §6.2.3.1.

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "base/rules/phy.h"
#include "link/phy/flit_mode_path.h"
#include "wire/seal256.h"

namespace flitlab::phy {
namespace {

using wire::Header256;
using wire::Layout256;
using wire::Part256;
using wire::Protocol;
using Verdict = Acknowledger::Verdict;

bool is_enabled(Protocol type, const Outcome& outcome) {
  if (type == Protocol::kCacheMem) return outcome.cache || outcome.mem;
  return type != Protocol::kAlmp || outcome.mode != Mode::kPcie;
}

}  // namespace

void FlitModePath::handle_flit(const wire::Flit256& flit, Instant start, Duration period) {
  arrivals_.spare() = {flit, start + latency_, period};
  arrivals_.push_spare();
  if (arrivals_.size() == 1 && open_) receive_timer_.set(arrival_due());
}

Instant FlitModePath::arrival_due() const {
  const Arrival& arrival = arrivals_.front();
  if (stage_ == Stage::kFec) return arrival.start + arrival.period + offer_.fec_latency;
  return arrival.start + (stage_ == Stage::kEvenCrc ? arrival.period / 2 : arrival.period);
}

void FlitModePath::receive() {
  arrivals_.prefetch_second();
  advance_arrival();
  if (open_ && !arrivals_.empty()) receive_timer_.set(std::max(arrival_due(), receive_timer_.now()));
}

void FlitModePath::advance_arrival() {
  Arrival& arrival = arrivals_.front();
  if (stage_ == Stage::kFec) {
    finish_with_fec(arrival);
  } else if (stage_ == Stage::kEvenCrc) {
    try_even_half(arrival);
  } else if (crc_holds(arrival.flit, Part256::kOddHalf)) {
    finish(arrival, true);
  } else {
    enter_fec_path();
  }
}

void FlitModePath::try_even_half(const Arrival& arrival) {
  if (on_fec_path_) [[unlikely]] {
    // The way back to the fast path is a bubble: enough NOP flits, or a SKP (§6.4.1.3.3).
    const Duration bubble = arrival.start - busy_until_;
    on_fec_path_ =
        bubble < std::max(offer_.nop_hint, 1U) * arrival.period && bubble % arrival.period == Duration{};
    if (on_fec_path_) {
      stage_ = Stage::kFec;
      return;
    }
  }
  if (!crc_holds(arrival.flit, Part256::kEvenHalf)) [[unlikely]] {
    enter_fec_path();
    return;
  }
  stage_ = Stage::kOddCrc;
  const Header256 header = read_header(arrival.flit, layout_);
  if (even_half_used_ || header.type == Protocol::kAlmp || !is_enabled(header.type, outcome_)) return;
  // Nothing is acknowledged until the odd half is good too.
  if (Acknowledger trial = retry_.receiver(); trial.handle_flit(header) != Verdict::kAccept) return;
  even_half_used_ = true;
  even_half_used_at_ = arrival.start;
  client_.on_flit256(header.type, arrival.flit, Part256::kEvenHalf);
}

void FlitModePath::enter_fec_path() {
  stage_ = Stage::kFec;
  on_fec_path_ = true;
}

void FlitModePath::finish_with_fec(Arrival& arrival) {
  const wire::Checked256 checked = check(arrival.flit, layout_);
  if (checked != wire::Checked256{}) [[unlikely]] {
    ++(checked.valid ? counters_.fec_corrected : counters_.uncorrectable);
    if (checked.crc_error) ++counters_.crc_errors;
    if (checked.crc_error && outcome_.nop_hint != 0) retry_.request_nop_hint();
    if (even_half_used_at_ == arrival.start && !crc_holds(arrival.flit, Part256::kEvenHalf))
      hooks_.log_even_half_failed();
  }
  finish(arrival, checked.valid);
}

void FlitModePath::finish(const Arrival& arrival, bool valid) {
  take_bare_acks();
  ++counters_.flits_received;
  if (layout_ == Layout256::kLatencyOptimized) stage_ = Stage::kEvenCrc;
  if (valid) [[likely]] {
    const Header256 header = read_header(arrival.flit, layout_);
    const Verdict verdict = take_header(header, receive_timer_.now());
    hand_over(arrival, header, verdict);
    // A stranger that replays what has been accepted may have missed the Ack.
    if (faces_stranger_ && header.is_payload() && verdict != Verdict::kAccept) told_ = 0;
  } else {
    retry_.handle_invalid_flit();
    busy_until_ = arrival.start + arrival.period;
  }
  arrivals_.pop();
  acknowledge();
}

void FlitModePath::hand_over(const Arrival& arrival, const Header256& header, Verdict verdict) {
  const bool dllp_only = verdict == Verdict::kDllpOnly && header.type <= Protocol::kIo &&
                         has_dllp_payload(arrival.flit, layout_) && !has_flit_marker(arrival.flit, layout_);
  if (verdict != Verdict::kAccept && !dllp_only) return;
  busy_until_ = arrival.start + arrival.period;
  if (dllp_only) {
    client_.on_flit256(Protocol::kNull, arrival.flit, Part256::kWhole);
    return;
  }
  ++accepted_;
  const Part256 part = std::exchange(even_half_used_, false) ? Part256::kOddHalf : Part256::kWhole;
  if (is_enabled(header.type, outcome_)) [[likely]] {
    client_.on_flit256(header.type, arrival.flit, part);
  } else {
    violation(rules::kFlitType, fmt::format("a flit of type {:02b}b came", raw(header.type)));
  }
}

Verdict FlitModePath::take_header(const Header256& header, Instant at) {
  const auto [verdict, bad_acknowledgement] = retry_.handle_flit(header, at);
  if (bad_acknowledgement) [[unlikely]] {
    violation(rules::kAckOutOfRange, fmt::format("flit {} was acknowledged", header.sequence));
  } else if (header.sequence == 0) [[unlikely]] {
    if (verdict == Verdict::kZeroNumber) violation(rules::kZeroSequenceNumber, "the flit was discarded");
    if (header.command == wire::ReplayCommand::kNak) nops_owed_ = outcome_.nop_hint;
  }
  return verdict;
}

/// Those that are due, and not behind a flit that is still to be finished.
void FlitModePath::take_bare_acks() {
  for (; !bare_acks_.empty(); bare_acks_.pop()) {
    const BareAck& ack = bare_acks_.front();
    if (ack.number == 0) continue;
    if (ack.due > receive_timer_.now() || (!arrivals_.empty() && arrivals_.front().start < ack.start)) return;
    ++counters_.flits_received;
    take_header({.command = wire::ReplayCommand::kAck, .sequence = ack.number}, ack.due);
  }
}

void FlitModePath::violation(const Rule& rule, const std::string& detail) {
  events_.violations.emit([&] { return events::Violation{receive_timer_.now(), id_, &rule, detail}; });
}

}  // namespace flitlab::phy
