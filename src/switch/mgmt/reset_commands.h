#pragma once

#include <cstdint>
#include <functional>
#include <optional>

#include "switch/mgmt/binding_commands.h"
#include "switch/mgmt/gate.h"
#include "switch/mgmt/mrd_commands.h"
#include "switch/mgmt/plant.h"
#include "switch/mgmt/saved_state.h"

namespace flitlab::sw {

/// Our commands for a graceful reset: Stop Devices, Prepare for Reset, Reset and Resume.
class ResetCommands {
 public:
  /// `on_reset` is called at a conventional reset.
  ResetCommands(const Plant& plant, Gate& gate, BindingCommands& bindings, MrdCommands& mrds,
                const Storage& storage, std::function<void()> on_reset);

  /// Refuses while the saved state must stay true.
  Verdict may_change();
  /// A reset has been ordered, and is still to come.
  [[nodiscard]] bool resetting() const { return phase_ == Phase::kResetting; }
  [[nodiscard]] std::uint64_t resets() const { return resets_; }

 private:
  enum class Phase : std::uint8_t {
    kRunning,
    kDrainingDevices,
    kDevicesStopped,
    kDraining,
    kReady,
    kResetting
  };

  struct Preparing {
    Instant deadline;
    std::optional<std::size_t> managers_port;
    Answer answer;
    bool devices_only = false;
    Agenda::Ticket next_look;
  };

  void prepare(const Origin& origin, const Answer& answer, bool devices_only);
  void drain();
  Outcome save();
  [[nodiscard]] SavedState configuration() const;
  Outcome reset(cci::Reset::Scope scope);
  void reset_conventionally();
  void restore_tables(const SavedState& state);
  void resume();

  const Plant& plant_;
  Gate& gate_;
  BindingCommands& bindings_;
  MrdCommands& mrds_;
  std::function<Expected<>(const Bytes&)> write_;
  std::function<void()> on_reset_;
  std::optional<Bytes> stored_;  // None: nothing has changed since the switch was first set up.
  std::optional<Preparing> preparing_;
  Phase phase_ = Phase::kRunning;
  std::uint64_t resets_ = 0;
};

}  // namespace flitlab::sw
