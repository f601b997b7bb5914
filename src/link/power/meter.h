#pragma once

#include <array>

#include "base/time.h"
#include "events/phy.h"
#include "link/power/config.h"
#include "link/power/usage.h"
#include "wire/almp.h"

namespace flitlab::power {

/// Adds up one port's time and energy by state.
class Meter {
 public:
  explicit Meter(const Config& config) : config_{config} {}

  /// Forgets all that came before.
  void restart(Instant now);
  void handle_ltssm(events::LtssmState state, Instant now);
  /// In L0, with `active` of the link's `lanes` in use.
  void handle_width(unsigned active, unsigned lanes, Instant now);
  void handle_vlsm(wire::VlsmId layer, bool asleep, Instant now);
  void add_wait(Duration wait);

  [[nodiscard]] Usage read(Instant now) const;

 private:
  void catch_up(Instant now);
  [[nodiscard]] double watts() const;

  Config config_;
  Usage usage_;
  Instant since_;
  unsigned lanes_ = 0;
  unsigned active_ = 0;
  std::array<bool, 2> asleep_{};
};

}  // namespace flitlab::power
