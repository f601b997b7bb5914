#pragma once

#include <optional>
#include <string>

#include "base/ids.h"
#include "base/time.h"
#include "check/both.h"
#include "events/phy.h"
#include "wire/signal.h"

namespace flitlab::formats::verdict {

using State = events::LtssmState;

/// What a port's training sets have said since its last Polling.Configuration.
struct Said {
  /// `up`: it has sent a data stream since then.
  void note(const wire::Signal& signal, const wire::TrainingSet& set, State state, bool up);
  /// Of a set after Configuration.
  void note_agreed(const wire::TrainingSet& set);

  /// The highest rate that it truly has. A slower CXL port may claim 32 GT/s until the link is up.
  [[nodiscard]] std::optional<wire::Rate> top_rate() const {
    return top_when_up ? top_when_up : top_at_first;
  }
  /// Of symbols 12 to 14. None if it made no offer.
  [[nodiscard]] std::optional<bool> offers(std::uint32_t bit) const;

  std::optional<bool> announces;  ///< Modified TS.
  std::optional<bool> flit_mode;
  std::optional<bool> flit_mode_agreed;
  std::optional<wire::Rate> top_at_first;
  std::optional<wire::Rate> top_when_up;
  std::optional<wire::ModifiedFields> offer;
  std::optional<wire::ModifiedFields> enables;
  bool completed = false;  ///< It has sent the TS2 of Configuration.Complete.
  unsigned retimers = 0;
  wire::Lanes lanes_at_first = 0;
  wire::Lanes lanes_configured = 0;  ///< Those that carried sets in the last Configuration.
  bool descending = false;           ///< The lane numbers.
};

/// What the wire shows of one port.
struct PortStory {
  /// As its partner got it, if that is known.
  [[nodiscard]] const Said& heard() const { return probed ? arrived : sent; }

  std::string name;
  bool seen = false;
  std::optional<State> state;
  Instant since;
  bool up = false;
  bool has_negotiated = false;  ///< In any attempt.
  bool idle = false;
  std::optional<wire::Signal> data;   ///< Its last data stream, while it is up.
  std::optional<wire::Rate> fastest;  ///< At which it has sent, in this attempt.
  wire::Rate latest{};                ///< At which it last sent.
  wire::Rate rate{};                  ///< Of its last data stream.
  Said sent;

  bool probed = false;
  bool arrives_idle = false;
  Said arrived;
};

struct LinkStory {
  [[nodiscard]] const PortStory& dsp() const { return ports[Direction::kDown]; }
  [[nodiscard]] const PortStory& usp() const { return ports[Direction::kUp]; }
  /// The outcome of negotiation. None if it was not seen.
  [[nodiscard]] const std::optional<wire::ModifiedFields>& enables() const {
    return dsp().sent.enables ? dsp().sent.enables : usp().sent.enables;
  }
  [[nodiscard]] bool enabled(std::uint32_t bit) const {
    return enables() && enables()->flex_bus() && (enables()->flex & bit) != 0;
  }

  check::Both<PortStory> ports;
  bool timed = true;
  bool exact = true;  ///< Signals have their true rates, and all their lanes.
};

/// The substate in which a port sends that. None if it tells of none.
std::optional<State> infer_state(const wire::Signal& signal, Direction way, std::optional<State> before);

}  // namespace flitlab::formats::verdict
