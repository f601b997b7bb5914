#pragma once

#include <array>
#include <cstddef>
#include <optional>

#include "base/time.h"
#include "link/arbmux/vlsm.h"
#include "link/power/config.h"

namespace flitlab::power {

/// What one link layer asks of its vLSM: a power state when a script or the policy says so, and Active as
/// soon as there is work.
class Governor {
 public:
  using State = wire::VlsmState;

  explicit Governor(const Config& config) : config_{config} {}

  [[nodiscard]] State wish() const { return wish_; }
  /// Traffic or a script has come that decide() has yet to see.
  [[nodiscard]] bool disturbed() const { return disturbed_; }
  [[nodiscard]] bool sleeping_or_waking() const { return wish_ != State::kActive || waking_; }

  /// A message or a TLP was sent or received.
  void handle_traffic(Instant now) {
    if (between_bursts_) [[unlikely]] {
      begin_burst(now);
    }
    last_busy_ = now;
  }
  /// Active at once, or a power state whenever the link layer is idle, until traffic or a refusal ends that.
  void handle_script(State state);
  /// After any change. `busy`: the link layer has something to send, or waits for its partner.
  void decide(const arbmux::Vlsm& vlsm, bool busy, Instant now);
  void handle_link_down();
  [[nodiscard]] Instant poll_timeout() const;

 private:
  void end_script();
  void begin_burst(Instant now);
  void wake(Instant now);
  void consider_sleep(Instant now);
  [[nodiscard]] Instant expected_burst() const;

  Config config_;
  State wish_ = State::kActive;
  std::optional<State> script_;
  bool script_asked_ = false;
  bool disturbed_ = false;
  bool ready_ = false;  // The vLSM could transmit when last seen.
  bool waking_ = false;
  Instant last_busy_;
  Instant asked_at_;

  // Hysteresis. Each doubles the idle time.
  unsigned short_sleeps_ = 0;
  unsigned refusals_ = 0;  // Since the last traffic.

  // Prediction.
  bool between_bursts_ = true;
  std::optional<Instant> burst_began_;
  std::array<Duration, 4> periods_{};  // The latest, from the start of one burst to the start of the next.
  std::size_t bursts_ = 0;
  bool slept_ = false;
  Instant waking_since_;
  Duration exit_time_{};
  Instant wake_at_ = kNever;
  Instant awake_until_;
};

}  // namespace flitlab::power
