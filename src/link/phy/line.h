#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <optional>
#include <span>
#include <vector>

#include "base/ids.h"
#include "base/random.h"
#include "fault/schedule.h"
#include "link/phy/bit_errors.h"
#include "link/phy/burst_errors.h"
#include "link/phy/jammer.h"
#include "link/phy/trainer.h"
#include "sim/scheduler.h"
#include "wire/signal.h"

namespace flitlab::phy {

class Medium;

/// One direction of a channel: it delays what one port sends, damages it, and gives it to the other. Its
/// timer fires only when what the receiver sees changes.
class Line {
 public:
  Line(sim::Scheduler& scheduler, Medium& medium, Direction way, Trainer& from, Trainer& to, Random random);

  /// The medium has changed.
  void refresh() { timer_.set(timer_.now()); }
  /// Begins a corrupt_set, drop_set or corrupt_protocol_id.
  void strike(fault::Schedule::Entry& entry);
  void set_jammer(Jammer jammer);

  // In place of a transmitter that is vacant. Each begins now, and a flit takes `period` on `width` lanes.
  void inject(const wire::Signal& signal) { send({signal, timer_.now()}); }
  void inject(FlitInFlight flit, unsigned width, Duration period);
  void inject(wire::Flit256 flit, unsigned width, Duration period);
  [[nodiscard]] Trainer& receiver() { return receiver_; }

 private:
  struct Run {
    wire::Signal signal;
    Instant arrives;
  };
  /// Sets or flits from `first` to `last`, by their number on this line.
  struct Strike {
    fault::Schedule::Entry* entry = nullptr;
    std::uint64_t first = 0;
    std::uint64_t last = 0;
  };

  void send(const Ltssm::Output& output);
  void wake();
  void begin(const Run& run);
  void report_rewriting(const wire::Signal& retimed);
  void count_sets(Instant before);
  void draw_errors();
  void damage(wire::Signal& signal) const;
  [[nodiscard]] Instant next_change() const;
  [[nodiscard]] bool carries_sets() const { return run_.signal.kind == wire::Signal::Kind::kOrderedSets; }
  [[nodiscard]] std::uint64_t bits_per_set() const;

  [[nodiscard]] Outcome outcome() const {
    return (transmitter_.vacant() ? receiver_ : transmitter_).ltssm().outcome();
  }
  void disturb(FlitInFlight& flit, unsigned width);
  void disturb(wire::Flit256& flit, unsigned width);
  void count_flit();
  void strike_protocol_id(std::span<std::uint8_t, 2> id);
  void add_errors(std::span<std::uint8_t> bytes, unsigned width);
  void count_flits(Instant at);
  void allow_flits();

  Medium& medium_;
  Direction way_;
  const Trainer& transmitter_;
  FlitSender& sender_;
  FlitModePath* flit_mode_;  // Null unless both ports offer Flit Mode.
  Trainer& receiver_;
  sim::Timer timer_;
  std::deque<Run> in_flight_;
  Run run_;
  wire::Signal delivered_;
  wire::OrderedSet reported_{};  // What the event stream believes is arriving on the first lane.
  std::vector<Strike> strikes_;
  Jammer jammer_;

  std::optional<fault::Subject> subject_;
  std::uint64_t sets_ = 0;  // Begun so far, so also the number of the present one.
  std::uint64_t sets_before_run_ = 0;
  BitErrors set_errors_;
  std::uint64_t drawn_ = 0;  // The sets that set_errors_ has passed.
  std::uint64_t flipped_set_ = 0;
  std::array<wire::OrderedSet, wire::kMaxLanes> flips_{};
  unsigned damaged_in_run_ = 0;

  BitErrors flit_errors_;
  BurstErrors bursts_;
  std::uint64_t flit_bits_ = 0;  // Of the flits that were last allowed.
  std::uint64_t flits_ = 0;
  std::uint64_t allowed_ = 0;  // What the senders' countdowns were last set to.
};

}  // namespace flitlab::phy
