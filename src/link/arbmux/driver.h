#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "events/stream.h"
#include "fault/fault.h"
#include "link/arbmux/almp_faults.h"
#include "link/arbmux/arbmux.h"
#include "link/arbmux/registers.h"
#include "link/config.h"
#include "link/phy/phy.h"
#include "link/power/governor.h"
#include "link/power/meter.h"
#include "sim/scheduler.h"

namespace flitlab::arbmux {

/// Runs a port's ARB/MUX: gives it the link layers' requests, passes its own on to the physical layer, and
/// reports what it does. After a handle_* or poll_almp(), look at the vLSMs, has_almp() and poll_timeout().
class Driver {
 public:
  class Layers {
   public:
    Layers() = default;
    Layers(const Layers&) = delete;
    Layers(Layers&&) = delete;
    Layers& operator=(const Layers&) = delete;
    Layers& operator=(Layers&&) = delete;
    virtual ~Layers() = default;

    /// It has something to send, or waits for its partner.
    [[nodiscard]] virtual bool busy(wire::VlsmId layer) const = 0;
    /// Driver::watchful() has turned true.
    virtual void on_watchful() = 0;
  };

  /// What a link layer asks of an ARB/MUX that is not ours.
  struct Requests {
    std::function<void(wire::VlsmId, State)> state;
    std::function<void(wire::VlsmId, L0p::Wish)> width;
  };

  Driver(const sim::Scheduler& scheduler, events::Stream& events, PortId id, Direction way,
         const link::Config& config, Duration round_trip, phy::Phy& phy, Layers& layers);

  /// Null until the link is up in CXL mode.
  [[nodiscard]] const ArbMux* arbmux() const { return arbmux_ ? &*arbmux_ : nullptr; }
  [[nodiscard]] Registers& registers() { return registers_; }
  [[nodiscard]] const Registers& registers() const { return registers_; }
  [[nodiscard]] power::Meter& meter() { return meter_; }
  [[nodiscard]] const power::Meter& meter() const { return meter_; }
  [[nodiscard]] std::uint64_t unexpected_almps() const { return unexpected_almps_; }
  /// Sentences: each fault above the physical layer that changed nothing, and why.
  [[nodiscard]] std::vector<std::string> idle_faults() const;
  void ignore(const fault::Fault& fault, std::string_view why);

  // The link layers' side.
  /// False while no link layer can fall asleep. Otherwise it needs to hear of traffic and work.
  [[nodiscard]] bool watchful() const { return watchful_; }
  /// A message or a TLP was sent or received.
  void note_traffic(wire::VlsmId id, bool sent);
  /// A burst has begun, or a link layer that asks for a power state has work: call handle_timeout().
  [[nodiscard]] bool must_wake() const;

  // The physical layer's side.
  void handle_ltssm(events::LtssmState state);
  void handle_l0(const phy::Outcome& outcome);
  void handle_sleep();
  void handle_recovery();
  void handle_width(unsigned width);
  void handle_almp(std::optional<std::uint32_t> word);
  /// A scripted request, or a fault that strikes ALMPs. It takes effect in the next handle_timeout().
  void handle_fault(const fault::Fault& fault);
  void handle_timeout();

  [[nodiscard]] bool has_almp() const {
    return arbmux_ && ((!external_ && arbmux_->has_almp()) || faults_.has_almp(now()));
  }
  /// Only when has_almp(). None if a fault took the ALMP.
  std::optional<AlmpFaults::Sending> poll_almp();
  [[nodiscard]] Instant poll_timeout() const;

  // An external ARB/MUX. arbmux() then only mirrors its states, and has_almp() is for what faults send.
  /// Before the link is up.
  void give_way(Requests requests);
  void handle_external_state(wire::VlsmId id, State state);
  /// As ArbMux::phy_request() gives it.
  void handle_external_request(State state);
  /// An ALMP is leaving. None if a fault takes it.
  std::optional<AlmpFaults::Sending> pass_almp(std::uint32_t word);
  [[nodiscard]] const Settings& settings() const { return settings_; }

 private:
  struct Layer {
    power::Governor governor;
    L0p::Wish width;
    std::vector<Instant> waiting;  // When each message came that waits for a wake.
  };

  [[nodiscard]] Instant now() const { return scheduler_.now(); }
  Layer& layer_of(wire::VlsmId id) { return layers_[raw(id) - 1U]; }

  void advance();
  void obey(const fault::Fault& request);
  void ask(wire::VlsmId id, State state);
  void ask_for_width(wire::VlsmId id);
  [[nodiscard]] State phy_request() const { return external_ ? external_request_ : arbmux_->phy_request(); }
  void govern(wire::VlsmId id);
  void direct_phy();
  void deal_with(const std::optional<ArbMux::Incident>& incident);
  void report_steps();
  template <typename Text>
  void remark(const Text& text) const {
    events_.arbmux.remarks.emit([&] { return events::ArbMuxRemark{now(), id_, text()}; });
  }

  const sim::Scheduler& scheduler_;
  events::Stream& events_;
  phy::Phy& phy_;
  Layers& link_layers_;
  PortId id_;
  Direction way_;
  Settings settings_;
  Duration dwell_;
  bool watchful_;

  std::optional<ArbMux> arbmux_;
  Registers registers_;
  std::array<Layer, 2> layers_;
  std::vector<fault::Fault> requests_;
  std::vector<std::string> ignored_;
  AlmpFaults faults_;
  State asked_of_phy_ = State::kActive;
  bool asleep_ = false;
  unsigned lanes_ = 0;
  Instant dwell_end_;

  std::optional<Requests> external_;
  State external_request_ = State::kActive;

  power::Meter meter_;
  std::uint64_t unexpected_almps_ = 0;
};

}  // namespace flitlab::arbmux
