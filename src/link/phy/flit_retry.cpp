#include "link/phy/flit_retry.h"

#include <utility>

namespace flitlab::phy {
namespace {

using wire::Header256;
using wire::Protocol;
using wire::ReplayCommand;
using Verdict = Acknowledger::Verdict;

/// Explicit numbers, and Naks, go out this many in a row.
constexpr unsigned kRun = 3;
constexpr unsigned kHandshakeAcks = 3;
constexpr unsigned kHandshakeExplicitFlits = 9;
constexpr unsigned kReplayNumModulus = 8;

}  // namespace

FlitRetry::FlitRetry(wire::Layout256 layout, unsigned capacity) : layout_{layout}, capacity_{capacity} {
  ensure(capacity >= 1 && capacity <= kMaxUnacknowledged, "a retry buffer holds 1 to 511 flits");
}

void FlitRetry::handle_l0(wire::Rate rate, Duration nak_ignore_window) {
  pam4_ = rate == wire::Rate::k64;
  nak_ignore_window_ = nak_ignore_window;
  receiver_.handle_l0();
  handshaking_ = true;
  handshake_ = {};
  explicit_run_ = nak_run_ = 0;
  prior_was_payload_ = hint_ = false;
}

FlitRetry::Received FlitRetry::handle_flit(const Header256& header, Instant now) {
  const Verdict verdict = receiver_.handle_flit(header);
  if (verdict > Verdict::kDllpOnly || header.command == ReplayCommand::kExplicit || header.sequence == 0)
    return {verdict};
  return {verdict, !take_acknowledgement(header, now)};
}

/// §4.2.3.4.2.1.4. A Nak acknowledges too.
bool FlitRetry::take_acknowledgement(const Header256& header, Instant now) {
  const unsigned progress = sequence::distance(acknowledged_, header.sequence);
  if (progress > unacknowledged()) [[unlikely]] {
    return false;
  }
  if (progress > 0) {
    acknowledged_ = header.sequence;
    replay_num_ = timeout_count_ = 0;
    scheduled_ = Replay::kNone;  // The flit that it was to begin with has arrived.
    if (replay_left_ == 0) purge();
  }
  if (header.command == ReplayCommand::kAck) [[likely]] {
    nak_ignored_ = 0;
  } else {
    take_nak(header, now);
  }
  return true;
}

/// Replay Schedule Rules 1 and 2.
void FlitRetry::take_nak(const Header256& header, Instant now) {
  const Replay wanted = header.command == ReplayCommand::kNak ? Replay::kStandard : Replay::kSelective;
  if (header.sequence != nak_ignored_) {
    nak_ignored_ = 0;
    nak_ignored_until_ = {};
  }
  if (unacknowledged() == 0) {
    nak_ignored_ = header.sequence;  // Explicit numbers will show the partner that it lost only NOP flits.
  } else if (scheduled_ != Replay::kNone) {
    if (wanted == Replay::kStandard) scheduled_ = wanted;
  } else if (replay_left_ == 0 && now >= nak_ignored_until_) {
    scheduled_ = wanted;
    nak_ignored_ = header.sequence;
  }
}

void FlitRetry::purge() {
  for (; oldest_ != sequence::next(acknowledged_); oldest_ = sequence::next(oldest_)) buffer_.pop();
}

/// §4.2.3.4.2.1.2 and §4.2.3.4.2.1.3.
ReplayCommand FlitRetry::choose_command() const {
  const bool wanted =
      scheduled_ != Replay::kNone || replay_left_ > 0 || explicit_run_ > 0 || nak_ignored_ != 0;
  const bool amid_naks = nak_run_ > 0 && nak_run_ < kRun;
  if (explicit_run_ < kRun && (handshaking_ || (wanted && !amid_naks))) return ReplayCommand::kExplicit;
  return receiver_.nak_scheduled() ? ReplayCommand::kNak : ReplayCommand::kAck;
}

bool FlitRetry::may_replay(std::uint16_t number, bool payload_allowed, bool io_allowed) const {
  return payload_allowed && (io_allowed || read_header(stored(number), layout_).type != Protocol::kIo);
}

FlitRetry::Source FlitRetry::choose_source(bool payload_allowed, bool io_allowed, Counters& counters) {
  if (handshaking_ && handshake_.flits >= (pam4_ ? 512U : 256U)) return Source::kHandshakeTimeout;
  if (timeout_count_ >= kReplayTimeoutFlits && scheduled_ == Replay::kNone && replay_left_ == 0) {
    scheduled_ = Replay::kStandard;  // Replay Schedule Rule 0.
    explicit_run_ = nak_run_ = timeout_count_ = 0;
    ++counters.replay_timeouts;
  }
  command_ = choose_command();

  if (scheduled_ != Replay::kNone) {  // §4.2.3.4.2.1.7.
    const std::uint16_t first = sequence::next(acknowledged_);
    if (command_ != ReplayCommand::kExplicit || explicit_run_ != 0 ||
        !may_replay(first, payload_allowed, io_allowed))
      return Source::kNop;
    replay_num_ += pam4_ ? 1 : 2;
    if (replay_num_ >= kReplayNumModulus) {
      replay_num_ -= kReplayNumModulus;
      ++counters.replay_rollovers;
      return Source::kRollover;
    }
    replay_next_ = first;
    replay_left_ = std::exchange(scheduled_, Replay::kNone) == Replay::kStandard ? unacknowledged() : 1;
    ++counters.replays;
  }
  if (replay_left_ == 0) return payload_allowed ? Source::kClient : Source::kNop;
  if (!may_replay(replay_next_, payload_allowed, io_allowed)) return Source::kNop;
  ++counters.flits_replayed;
  return Source::kReplay;
}

Header256 FlitRetry::send_payload(wire::Flit256& flit, Protocol type, bool dllp_type, bool keep,
                                  Instant now) {
  ensure(has_room(), "a payload flit has room in the retry buffer");
  const std::uint16_t number = sequence::next(last_sent_);
  if (keep) {
    last_sent_ = number;
    note_number_sent(number, now);
    // The copy comes first: a wide load would have to wait for the header's narrow stores.
    buffer_.push(flit);
    write_header(buffer_.back(), layout_, {.type = type, .dllp_type = dllp_type});
  }
  return stamp(flit, type, dllp_type, number);
}

Header256 FlitRetry::send_nop(wire::Flit256& flit, bool dllp_type) {
  // Only CXL's throttle and hints put a NOP flit inside a replay, which must go on from the number it bears.
  return stamp(flit, Protocol::kNull, dllp_type,
               replay_left_ > 0 ? sequence::previous(replay_next_) : last_sent_);
}

Header256 FlitRetry::send_replay(wire::Flit256& flit, Instant now) {
  const std::uint16_t number = std::exchange(replay_next_, sequence::next(replay_next_));
  flit = stored(number);
  if (--replay_left_ == 0) purge();
  const Protocol type = read_header(flit, layout_).type;
  // An old DLLP could undo a newer one.
  const bool marked = type == Protocol::kIo && has_flit_marker(flit, layout_);
  if (type == Protocol::kIo && !marked) clear_dllp_payload(flit, layout_);
  note_number_sent(number, now);
  return stamp(flit, type, marked, number);
}

void FlitRetry::note_number_sent(std::uint16_t number, Instant now) {
  if (command_ == ReplayCommand::kExplicit && nak_ignored_ != 0 && number == sequence::next(nak_ignored_))
    nak_ignored_until_ = now + nak_ignore_window_;
}

Header256 FlitRetry::stamp(wire::Flit256& flit, Protocol type, bool dllp_type, std::uint16_t number) {
  const bool is_explicit = command_ == ReplayCommand::kExplicit;
  Header256 header{type, prior_was_payload_, dllp_type, command_,
                   is_explicit ? number : receiver_.last_accepted()};
  prior_was_payload_ = header.is_payload();
  explicit_run_ = is_explicit ? explicit_run_ + 1 : 0;
  nak_run_ = command_ == ReplayCommand::kNak ? nak_run_ + 1 : 0;
  if (acknowledged_ != last_sent_) ++timeout_count_;

  if (handshaking_) [[unlikely]] {
    ++handshake_.flits;
    if (is_explicit) ++handshake_.explicit_flits;
    if (command_ == ReplayCommand::kAck && receiver_.synchronized()) ++handshake_.acks;
    handshaking_ = handshake_.acks < kHandshakeAcks || handshake_.explicit_flits < kHandshakeExplicitFlits;
  } else if (command_ == ReplayCommand::kAck && std::exchange(hint_, false)) [[unlikely]] {
    header.command = ReplayCommand::kNak;
    header.sequence = 0;
  }
  write_header(flit, layout_, header);
  return header;
}

}  // namespace flitlab::phy
