#pragma once

#include <cstddef>
#include <variant>
#include <vector>

#include "base/error.h"
#include "events/phy.h"
#include "link/phy/symbol_tap.h"

namespace flitlab::fabric {

/// A few blocks of what one port transmits. It notes the port's events during the run and spells them out
/// afterwards, so a window may lie past the run's end, in a link that rests in L0.
class SymbolWindow {
 public:
  using Block = phy::SymbolTap::Block;

  /// A scrambler's state follows from every symbol since electrical idle. This much is worked through at
  /// most.
  static constexpr Duration kLongestLeadIn = std::chrono::milliseconds{100};

  SymbolWindow(events::PhyTopics& topics, PortId port, Instant from);
  SymbolWindow(const SymbolWindow&) = delete;
  SymbolWindow(SymbolWindow&&) = delete;
  SymbolWindow& operator=(const SymbolWindow&) = delete;
  SymbolWindow& operator=(SymbolWindow&&) = delete;
  ~SymbolWindow() = default;

  /// The first `count` from the window's start. Fewer if the port falls silent for good.
  [[nodiscard]] Expected<std::vector<Block>> blocks(std::size_t count) const;

 private:
  using Event = std::variant<events::SignalSent, events::FlitSent>;

  PortId port_;
  Instant from_;
  std::vector<Event> events_;  // Since the last electrical idle before `from_`.
};

}  // namespace flitlab::fabric
