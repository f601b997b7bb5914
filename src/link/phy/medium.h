#pragma once

#include <array>
#include <optional>

#include "base/ids.h"
#include "base/random.h"
#include "events/stream.h"
#include "fault/schedule.h"
#include "link/phy/config.h"
#include "link/phy/line.h"
#include "link/phy/trainer.h"
#include "sim/scheduler.h"

namespace flitlab::phy {

/// What both directions of a channel share: its wiring, its retimers and its faults.
class Medium {
 public:
  Medium(sim::Scheduler& scheduler, Trainer& dsp, Trainer& usp, const ChannelConfig& config, Random random);

  /// Passes training sets through the retimers, and through faults that rewrite fields.
  void retime(Direction way, wire::Signal& signal);
  /// Keeps the lanes that get through, and numbers them as the receiver does.
  void carry(Direction way, wire::Signal& signal);
  /// The transmitter's name for a lane of the Downstream Port. None means all.
  [[nodiscard]] wire::Lanes at_transmitter(Direction way, std::optional<unsigned> lane) const;
  void add_fault(const fault::Fault& fault);
  void fire_faults();
  void count_almp(Direction way, std::uint32_t word);
  void handle_traffic_start();
  [[nodiscard]] Line& line(Direction way) { return lines_[raw(way)]; }

  [[nodiscard]] const Trainer& dsp() const { return dsp_; }
  [[nodiscard]] const Trainer& usp() const { return usp_; }
  [[nodiscard]] const ChannelConfig& config() const { return config_; }
  [[nodiscard]] fault::Schedule& schedule() { return schedule_; }
  [[nodiscard]] const fault::Schedule& schedule() const { return schedule_; }
  [[nodiscard]] Instant now() const { return scheduler_.now(); }
  /// One way, retimers included.
  [[nodiscard]] Duration flight() const;
  /// The lanes that both ports have.
  [[nodiscard]] wire::Lanes wired() const { return wire::first_lanes(width_); }
  /// Those of them that are open, numbered at the Downstream Port.
  [[nodiscard]] wire::Lanes dead(Instant at) const;
  [[nodiscard]] wire::Lanes dead() const { return dead(now()); }
  [[nodiscard]] Rate max_rate() const;
  [[nodiscard]] bool occupied() const;
  [[nodiscard]] bool awaits_hot_add() const;
  [[nodiscard]] bool silenced(Direction way, Instant at) const;

 private:
  /// A lane's number at the other end.
  [[nodiscard]] unsigned across(unsigned lane) const { return config_.reversed ? width_ - 1 - lane : lane; }
  [[nodiscard]] wire::Lanes lanes_across(wire::Lanes lanes) const;
  [[nodiscard]] bool holds(fault::Kind kind) const;
  void tamper(Direction way, wire::TrainingSet& set);
  void apply(fault::Schedule::Entry& entry);
  [[nodiscard]] bool is_felt(const fault::Fault& fault) const;

  sim::Scheduler& scheduler_;
  Trainer& dsp_;
  Trainer& usp_;
  ChannelConfig config_;
  unsigned width_;
  fault::Schedule schedule_;
  std::optional<wire::Lanes> connected_;  // As the ports were last told.
  bool disabled_ = false;
  bool powered_ = true;        // The lower part, as it was last told.
  std::array<Line, 2> lines_;  // By Direction.
};

}  // namespace flitlab::phy
