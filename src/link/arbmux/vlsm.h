#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "base/time.h"
#include "events/arbmux.h"
#include "link/arbmux/settings.h"
#include "link/arbmux/tables.h"
#include "wire/almp.h"

namespace flitlab::arbmux {

using Steps = std::vector<events::VlsmStep>;

/// A virtual link state machine (CXL 3.1 §5.1). It is in at most one exchange at a time: status
/// synchronization, the Active handshake, or PM entry. Its link layer's wish decides which it starts and
/// accepts.
///
/// Each call adds what it did to `steps`. Times are those of a clock that runs only in L0.
class Vlsm {
 public:
  enum class Verdict : std::uint8_t { kAccepted, kUnexpected, kUnresolvable };
  enum class Expiry : std::uint8_t { kNothing, kWatchdog, kNoPmResponse };

  Vlsm(wire::VlsmId id, const Settings& settings, const Place& place)
      : id_{id}, settings_{settings}, place_{place} {}

  [[nodiscard]] wire::VlsmId id() const { return id_; }
  [[nodiscard]] State state() const { return state_; }
  /// Active, or a power state. It turns to Active by itself when the partner wakes or refuses.
  [[nodiscard]] State wish() const { return wish_; }
  [[nodiscard]] bool active() const { return state_ == State::kActive; }
  [[nodiscard]] bool may_transmit() const {
    return active() && !awaits_status() && !(place_.upstream && pm_);
  }
  /// The partner may have reason to think that this end can take protocol flits.
  [[nodiscard]] bool may_receive() const;
  /// STATUS_EXCHANGE_PENDING.
  [[nodiscard]] bool synchronizing() const { return exchange_.has_value(); }
  /// It needs the link in L0.
  [[nodiscard]] bool restless() const { return exchange_ || wish_ == State::kActive || !is_pm(state_); }
  /// The way out of L2 leads through Detect.
  [[nodiscard]] bool leaving_l2() const { return state_ == State::kL2 && wish_ == State::kActive; }

  /// A power state can be wished for in Active only.
  void handle_wish(State wish, Steps& steps);
  /// 68B only.
  void handle_recovery(Steps& steps);
  /// LinkReset, LinkDisable or LinkError, or Reset when the LTSSM is in Detect.
  void handle_link_state(State state, std::string_view cause, Steps& steps);
  Verdict handle_almp(const wire::Almp& almp, Instant now, Steps& steps);
  Expiry handle_timeout(Instant now);
  /// Makes its running timer due.
  void hasten(Instant now) { deadline_ = now; }
  /// For a vLSM that only stands for someone else's, and gets no other call.
  void mirror(State state, State wish) {
    state_ = state;
    wish_ = wish;
  }

  [[nodiscard]] bool has_almp() const { return next_almp().has_value(); }
  /// Only when has_almp().
  wire::Almp poll_almp(Instant now, Steps& steps);
  /// The standard lets a Request{Active} overtake the Status{Active} that is owed, which ours never does.
  /// None unless both are due.
  std::optional<wire::Almp> poll_overtaking_request(Instant now);
  [[nodiscard]] Instant poll_timeout() const { return deadline_; }

  bool operator==(const Vlsm&) const = default;

 private:
  /// §5.1.2.3.
  struct StatusExchange {
    State snapshot = State::kReset;
    bool sent = false;
    std::optional<State> received;

    bool operator==(const StatusExchange&) const = default;
  };
  /// §5.1.2.2. An Upstream Port that aborts PM entry uses half of it.
  struct ActiveHandshake {
    bool request_sent = false;
    bool overdue = false;  // 256B: the watchdog has run out once.
    bool status_received = false;
    bool status_owed = false;
    bool status_sent = false;

    bool operator==(const ActiveHandshake&) const = default;
  };
  /// §5.1.2.4.2: the Request that an Upstream Port has sent, or a Downstream Port has received.
  struct PmEntry {
    State requested = State::kL1_0;
    unsigned retries = 0;
    bool due = false;  // Its repetition, or the PMNAK.

    bool operator==(const PmEntry&) const = default;
  };

  [[nodiscard]] bool awaits_status() const { return handshake_.request_sent && !handshake_.status_received; }
  [[nodiscard]] std::optional<wire::Almp> next_almp() const;
  [[nodiscard]] std::optional<wire::Almp> next_of_pm_entry(const PmEntry& entry) const;

  Verdict receive_request(State state, Instant now, Steps& steps);
  Verdict receive_status(State state, Steps& steps);
  void sent_request(State state, Instant now);
  void sent_status(State state, Steps& steps);

  void finish_exchange(Steps& steps);
  void finish_handshake(Steps& steps);
  void end_exchanges();
  void move(State to, std::string_view cause, Steps& steps);

  wire::VlsmId id_;
  Settings settings_;
  Place place_;
  State state_ = State::kReset;
  State wish_ = State::kActive;
  std::optional<StatusExchange> exchange_;
  ActiveHandshake handshake_;
  std::optional<PmEntry> pm_;
  Instant deadline_ = kNever;
};

}  // namespace flitlab::arbmux
