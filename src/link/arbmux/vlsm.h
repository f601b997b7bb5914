#pragma once

#include <optional>

#include "base/rule.h"
#include "link/arbmux/resolution.h"
#include "wire/almp.h"

namespace flitlab::arbmux {

/// A virtual link state machine in 68B flit mode (CXL 3.1 §5.1), whose link layer always wants Active.
class Vlsm {
 public:
  explicit Vlsm(wire::VlsmId id) : id_{id} {}

  [[nodiscard]] State state() const { return state_; }
  /// Protocol flits may flow.
  [[nodiscard]] bool active() const { return state_ == State::kActive; }
  /// STATUS_EXCHANGE_PENDING.
  [[nodiscard]] bool synchronizing() const { return exchange_.has_value(); }

  /// The LTSSM entered Recovery.
  void handle_recovery();
  /// Returns the rule that the ALMP breaks, which calls for a Recovery, or null.
  const Rule* handle_almp(const wire::Almp& almp);

  [[nodiscard]] bool has_almp() const;
  /// Only when has_almp().
  wire::Almp poll_almp();

  bool operator==(const Vlsm&) const = default;

 private:
  /// §5.1.2.3.
  struct StatusExchange {
    State snapshot = State::kReset;
    bool sent = false;
    std::optional<State> resolved;  // Once the partner's Status has come.

    bool operator==(const StatusExchange&) const = default;
  };
  /// §5.1.2.2.
  struct ActiveHandshake {
    bool request_sent = false;
    bool status_received = false;
    bool status_owed = false;
    bool status_sent = false;

    bool operator==(const ActiveHandshake&) const = default;
  };

  [[nodiscard]] bool request_due() const { return !active() && !handshake_.request_sent; }
  const Rule* handle_exchange(StatusExchange& exchange, const wire::Almp& almp);
  void advance();

  wire::VlsmId id_;
  State state_ = State::kReset;
  std::optional<StatusExchange> exchange_;
  ActiveHandshake handshake_;
};

}  // namespace flitlab::arbmux
