#pragma once

#include <memory>

#include "base/random.h"
#include "link/phy/config.h"
#include "link/phy/jammer.h"
#include "link/phy/phy.h"
#include "sim/scheduler.h"

namespace flitlab::phy {

class Medium;

/// What lies between two ports, which must outlive it. Training starts as soon as it is built.
class Channel {
 public:
  Channel(sim::Scheduler& scheduler, Phy& dsp, Phy& usp, const ChannelConfig& config, Random random);
  Channel(const Channel&) = delete;
  Channel(Channel&&) = delete;
  Channel& operator=(const Channel&) = delete;
  Channel& operator=(Channel&&) = delete;
  ~Channel();

  /// Both ends are up, or have given up, and no fault is waiting for its time.
  [[nodiscard]] bool settled() const;
  /// The slot is empty, and a hot-add is still to come.
  [[nodiscard]] bool awaits_hot_add() const;

  [[nodiscard]] const Medium& medium() const { return *medium_; }
  [[nodiscard]] Medium& medium() { return *medium_; }
  void add_fault(const fault::Fault& fault);
  /// Faults that count from the start of the traffic begin to.
  void handle_traffic_start();
  /// In place of any earlier one. An empty one takes it out.
  void set_jammer(Direction way, Jammer jammer);

 private:
  std::unique_ptr<Medium> medium_;
};

}  // namespace flitlab::phy
