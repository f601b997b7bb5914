#pragma once

#include <cstdint>
#include <optional>

#include "check/both.h"
#include "check/findings.h"
#include "wire/signal.h"

namespace flitlab::check {

/// The first valid TS1 or TS2 among the lanes. One with a link number is preferred, since lanes outside the
/// link send PAD.
std::optional<wire::TrainingSet> leading_set(const wire::Signal& signal);

/// Judges the order, number and rate of each port's ordered sets (PCIe 6.2 §4.2.7). It follows no LTSSM: it
/// asks only what must have been on the wire before a port may send what it sends now.
class Training {
 public:
  /// What a new signal means to the layers above.
  enum class Step : std::uint8_t {
    kNone,
    kPolling,     ///< Polling.Configuration: the link has been down.
    kDataStream,  ///< One begins.
    kSleep,       ///< A data stream ends in an EIOS.
    kRecovery,    ///< The first TS1 since a data stream bears a link number: the link has stayed up.
  };

  explicit Training(Findings& findings) : findings_{findings} {}

  Step handle_signal(Direction way, const wire::Signal& signal);
  /// Counts and times what a port is still sending.
  void finish(Direction way) { close_run(ports_[way]); }

  /// True as well if no signal has been seen.
  [[nodiscard]] bool in_data_stream(Direction way) const {
    return ports_[way].phase == Phase::kData || ports_[way].phase == Phase::kUnseen;
  }
  /// None if no signal has been seen.
  [[nodiscard]] std::optional<wire::Rate> rate(Direction way) const { return ports_[way].rate; }
  /// Of 256 bytes at 64 GT/s, on all the lanes of the link.
  [[nodiscard]] Duration fastest_flit(Direction way) const;

 private:
  enum class Phase : std::uint8_t { kUnseen, kIdle, kPadTs1, kTs1, kPadTs2, kTs2, kData };

  /// A port's latest unbroken stretch of TS2.
  struct Stretch {
    Instant from = kNever;
    Instant until = kNever;
  };

  struct Port {
    Phase phase = Phase::kUnseen;
    Instant phase_began;
    bool whole_phase = false;  // Its beginning was seen.
    Instant run_began;
    bool sends_sets = false;
    Duration limit = Duration::max();  // Of the phase.
    std::optional<wire::Rate> rate;
    unsigned width = 0;
    Stretch ts2;
    Stretch earlier_ts2;
    Instant sets_began = kNever;  // Of its present unbroken stretch of TS1 and TS2.
    bool locking = false;         // Its TS1 have borne lane numbers since they began: Recovery.RcvrLock.
    std::optional<wire::Rate> advertised;  // The most since Polling.
    bool left_polling_early = false;
    bool after_data = false;  // No training set has followed the last data stream.
  };

  static Phase phase_of(const wire::Signal& signal, const std::optional<wire::TrainingSet>& set);
  void close_run(Port& port);
  void judge_sets(const wire::Signal& signal);
  void judge_rate(Direction way, wire::Rate rate);
  void judge_change(Direction way, Phase next);
  void judge_lock(Direction way);
  [[nodiscard]] bool handshake_is_done(Direction way) const;
  static Step enter(Port& port, Phase next, Instant now);

  Findings& findings_;
  Both<Port> ports_;
};

}  // namespace flitlab::check
