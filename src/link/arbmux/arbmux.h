#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "base/rule.h"
#include "base/time.h"
#include "link/arbmux/l0p.h"
#include "link/arbmux/settings.h"
#include "link/arbmux/vlsm.h"

namespace flitlab::arbmux {

inline constexpr std::array kLayers{wire::VlsmId::kIo, wire::VlsmId::kCacheMem};

/// A port's two vLSMs, the ALMPs that pass between them and the partner's, and what they ask of the physical
/// layer (CXL 3.1 §5.1, §5.2). It is made when the link first reaches L0 at its top rate.
class ArbMux {
 public:
  /// Something that went wrong, and what the ARB/MUX does about it.
  struct Incident {
    const Rule* rule = nullptr;  ///< Null for what can happen between two faultless ports.
    std::string cause;
    bool recover = false;  ///< The LTSSM must go through Recovery.
  };

  /// The bits of the Uncorrectable Error Status register (§8.2.5.2).
  static constexpr std::uint32_t kPmTimeoutError = 1;
  static constexpr std::uint32_t kL0pTimeoutError = 2;
  /// Ours: after so many Recoveries in a row that brought no answer, the watchdog gives up.
  static constexpr unsigned kMaxWatchdogs = 8;

  ArbMux(const Settings& settings, const Place& place);

  [[nodiscard]] const Place& place() const { return place_; }
  [[nodiscard]] const Vlsm& vlsm(wire::VlsmId layer) const {
    return layer == wire::VlsmId::kIo ? io_ : cachemem_;
  }
  [[nodiscard]] bool has(wire::VlsmId layer) const {
    return layer == wire::VlsmId::kIo || place_.has_cachemem;
  }
  [[nodiscard]] const L0p& l0p() const { return l0p_; }
  [[nodiscard]] bool gave_up() const { return watchdogs_ > kMaxWatchdogs; }

  /// See Vlsm::mirror.
  void mirror(wire::VlsmId layer, State state, State wish) { writable(layer).mirror(state, wish); }

  // The link layers' side.
  /// Active, a power state, Retrain, LinkReset, LinkDisable or LinkError.
  std::optional<Incident> handle_request(wire::VlsmId layer, State state);
  void handle_request(wire::VlsmId layer, L0p::Wish wish) { l0p_.handle_wish(layer, wish); }
  void set_pm_timeout_enable(bool enable) { pm_timeout_enable_ = enable; }
  /// Bits to set in the status register.
  [[nodiscard]] std::uint32_t poll_errors() { return std::exchange(errors_, 0); }

  // The physical layer's side.
  void handle_l0(unsigned width, Instant now);
  void handle_sleep(Instant now) { stop_clock(now); }
  void handle_recovery(Instant now);
  /// LinkReset, LinkDisable or LinkError, or Reset when the LTSSM is in Detect.
  void handle_link_state(State state, std::string_view cause);
  void handle_width(unsigned width, Instant now) { l0p_.handle_width(width, l0_time(now)); }
  /// None: the four copies in a 68B flit differ.
  std::optional<Incident> handle_almp(std::optional<std::uint32_t> word, Instant now);
  std::optional<Incident> handle_timeout(Instant now);
  /// Makes the running timer of a vLSM, or with none that of L0p, due. So a search can try timeouts in every
  /// order on a clock that stands still.
  void hasten(std::optional<wire::VlsmId> layer, Instant now) {
    layer ? writable(*layer).hasten(l0_time(now)) : l0p_.hasten(l0_time(now));
  }

  [[nodiscard]] bool has_almp() const;
  /// Only when has_almp().
  std::uint32_t poll_almp(Instant now);
  /// Active, an L1 substate or L2; LinkReset, LinkDisable or LinkError; or Reset for a way out of L2.
  [[nodiscard]] State phy_request() const;
  [[nodiscard]] std::optional<L0p::Order> poll_width_order() { return l0p_.poll_order(); }
  [[nodiscard]] Instant poll_timeout() const;
  /// What the vLSMs did. The caller clears it.
  [[nodiscard]] Steps& steps() { return steps_; }

  bool operator==(const ArbMux&) const = default;

 private:
  Vlsm& writable(wire::VlsmId layer) { return layer == wire::VlsmId::kIo ? io_ : cachemem_; }
  [[nodiscard]] Instant l0_time(Instant now) const { return std::min(now, stopped_at_) - time_outside_l0_; }
  void stop_clock(Instant now) { stopped_at_ = std::min(stopped_at_, now); }

  std::optional<Incident> handle_vlsm_almp(const wire::Almp& almp, Instant now);
  [[nodiscard]] Incident unexpected(std::string cause) const;
  void note_progress();
  std::optional<Incident> on_watchdog(const Vlsm& vlsm);
  std::optional<Incident> on_pm_timeout(std::uint32_t error, std::string cause);

  Settings settings_;
  Place place_;
  Vlsm io_;
  Vlsm cachemem_;
  L0p l0p_;
  bool may_speak_;                     // At first link-up the Upstream Port waits to be spoken to (§5.1.2.2).
  std::optional<State> link_request_;  // It overrides Table 5-2.
  bool pm_timeout_enable_ = true;
  std::uint32_t errors_ = 0;
  unsigned watchdogs_ = 0;
  Instant stopped_at_ = kNever;
  Duration time_outside_l0_{};
  Steps steps_;
};

}  // namespace flitlab::arbmux
