#pragma once

#include <cstdint>

#include "base/ring.h"
#include "base/time.h"
#include "link/phy/acknowledger.h"
#include "link/phy/counters.h"
#include "wire/flit256.h"
#include "wire/header256.h"
#include "wire/rate.h"

namespace flitlab::phy {

/// One port's sequence numbers, Acks, Naks and replays in Flit Mode, with the retry buffer that all protocols
/// share (PCIe 6.2 §4.2.3.4.2.1, CXL 3.1 §6.3). It lasts from link up to link down.
///
/// For each flit, poll_source() says where it comes from, and then one of the send_*() writes its header.
class FlitRetry {
 public:
  static constexpr unsigned kMaxUnacknowledged = 511;
  static constexpr unsigned kReplayTimeoutFlits = 1500;

  enum class Source : std::uint8_t {
    kClient,  ///< Or a NOP flit, if the client has nothing.
    kReplay,
    kNop,
    kRollover,          ///< Replays make no progress: go to Recovery.
    kHandshakeTimeout,  ///< Go to Recovery.
  };
  struct Received {
    Acknowledger::Verdict verdict{};
    bool bad_acknowledgement = false;  ///< It names no flit that is outstanding, and was ignored.
  };

  FlitRetry(wire::Layout256 layout, unsigned capacity);

  /// Begins the Sequence Number Handshake, which finds out what was lost meanwhile.
  void handle_l0(wire::Rate rate, Duration nak_ignore_window);
  void handle_invalid_flit() { receiver_.handle_invalid_flit(); }
  Received handle_flit(const wire::Header256& header, Instant now);
  /// NOP flits went out since the last send_*(), which at_rest() allows.
  void handle_rest() { prior_was_payload_ = false; }
  /// Has a Nak numbered 0 sent in place of the next Ack (CXL 3.1 §6.4.1.3.3).
  void request_nop_hint() { hint_ = true; }

  /// What the flit that begins now may be, if its type is not barred. Call it once for each flit sent.
  Source poll_source(bool payload_allowed, bool io_allowed, Counters& counters) {
    if (at_rest() && timeout_count_ < kReplayTimeoutFlits) [[likely]] {
      command_ = wire::ReplayCommand::kAck;
      return payload_allowed ? Source::kClient : Source::kNop;
    }
    return choose_source(payload_allowed, io_allowed, counters);
  }
  /// `flit` has its data bytes. One that is not kept leaves its number to the next.
  wire::Header256 send_payload(wire::Flit256& flit, wire::Protocol type, bool dllp_type, bool keep,
                               Instant now);
  wire::Header256 send_nop(wire::Flit256& flit, bool dllp_type);
  /// Writes the data bytes too.
  wire::Header256 send_replay(wire::Flit256& flit, Instant now);

  /// With no payload to send, every further flit would be a NOP flit with an Ack.
  [[nodiscard]] bool at_rest() const {
    return !handshaking_ && scheduled_ == Replay::kNone && replay_left_ == 0 && explicit_run_ == 0 &&
           nak_run_ == 0 && nak_ignored_ == 0 && !hint_ && !receiver_.nak_scheduled();
  }
  [[nodiscard]] unsigned unacknowledged() const { return sequence::distance(acknowledged_, last_sent_); }
  [[nodiscard]] bool has_room() const { return unacknowledged() < capacity_; }
  void prefetch() const { buffer_.prefetch_spare(); }
  [[nodiscard]] bool handshaking() const { return handshaking_; }
  [[nodiscard]] const Acknowledger& receiver() const { return receiver_; }

 private:
  enum class Replay : std::uint8_t { kNone, kStandard, kSelective };

  bool take_acknowledgement(const wire::Header256& header, Instant now);
  void take_nak(const wire::Header256& header, Instant now);
  void purge();
  Source choose_source(bool payload_allowed, bool io_allowed, Counters& counters);
  [[nodiscard]] wire::ReplayCommand choose_command() const;
  [[nodiscard]] bool may_replay(std::uint16_t number, bool payload_allowed, bool io_allowed) const;
  [[nodiscard]] const wire::Flit256& stored(std::uint16_t number) const {
    return buffer_[sequence::distance(oldest_, number)];
  }
  wire::Header256 stamp(wire::Flit256& flit, wire::Protocol type, bool dllp_type, std::uint16_t number);
  void note_number_sent(std::uint16_t number, Instant now);

  wire::Layout256 layout_;
  unsigned capacity_;
  bool pam4_ = false;
  Duration nak_ignore_window_{};
  Acknowledger receiver_;

  Ring<wire::Flit256> buffer_;                    // During a replay it keeps acknowledged flits too.
  std::uint16_t oldest_ = 1;                      // The number of its first flit.
  std::uint16_t last_sent_ = sequence::kLast;     // NEXT_TX_FLIT_SEQ_NUM - 1.
  std::uint16_t acknowledged_ = sequence::kLast;  // ACKD_FLIT_SEQ_NUM.

  Replay scheduled_ = Replay::kNone;
  unsigned replay_left_ = 0;  // Not 0: REPLAY_IN_PROGRESS.
  std::uint16_t replay_next_ = 0;
  unsigned replay_num_ = 0;        // FLIT_REPLAY_NUM.
  unsigned timeout_count_ = 0;     // REPLAY_TIMEOUT_FLIT_COUNT.
  std::uint16_t nak_ignored_ = 0;  // NAK_IGNORE_FLIT_SEQ_NUM.
  Instant nak_ignored_until_;

  wire::ReplayCommand command_ = wire::ReplayCommand::kExplicit;  // Of the flit in the making.
  unsigned explicit_run_ = 0;                                     // CONSECUTIVE_TX_EXPLICIT_SEQ_NUM_FLITS.
  unsigned nak_run_ = 0;                                          // CONSECUTIVE_TX_NAK_FLITS.
  bool prior_was_payload_ = false;
  bool hint_ = false;

  bool handshaking_ = true;
  struct Handshake {
    unsigned flits = 0;
    unsigned explicit_flits = 0;
    unsigned acks = 0;
  } handshake_;
};

}  // namespace flitlab::phy
