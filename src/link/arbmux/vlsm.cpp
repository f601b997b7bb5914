#include "link/arbmux/vlsm.h"

#include <algorithm>

#include "base/assert.h"

namespace flitlab::arbmux {
namespace {

using enum wire::VlsmState;
using Kind = wire::Almp::Kind;
using Step = events::VlsmStep;

/// The state that a Downstream Port grants: L2 if both want that, or the shallower of two L1 substates.
std::optional<State> granted(State requested, State wish) {
  if (!is_pm(wish) || (requested == kL2) != (wish == kL2)) return std::nullopt;
  if (requested == kDapm) return wish == kDapm ? kL1_0 : wish;
  return wish == kDapm ? requested : std::min(requested, wish);
}

bool answers(State status, State requested) {
  return requested == kL2 ? status == kL2 : is_l1(status) && (requested == kDapm || status <= requested);
}

}  // namespace

bool Vlsm::may_receive() const {
  return exchange_ ? exchange_->sent : active() || state_ == kActivePmnak || handshake_.status_sent;
}

// What the link layer and the LTSSM say.

void Vlsm::handle_wish(State wish, Steps& steps) {
  if (is_pm(wish) && !active()) return;
  wish_ = wish;
  if (state_ == kActivePmnak) move(kActive, "the link layer asks for Active", steps);
}

void Vlsm::handle_recovery(Steps& steps) {
  if (state_ > kRetrain) return;
  // A second Recovery before the exchange is over must not turn the snapshot into Retrain (§5.1.2.3.1).
  const State snapshot = exchange_ ? exchange_->snapshot : state_;
  steps.push_back({.kind = Step::Kind::kSnapshot,
                   .vlsm = id_,
                   .from = snapshot,
                   .cause = exchange_ ? "kept, as STATUS_EXCHANGE_PENDING is set" : "taken"});
  end_exchanges();
  exchange_ = StatusExchange{.snapshot = snapshot};
  if (active()) move(kRetrain, "the LTSSM entered Recovery", steps);
}

void Vlsm::handle_link_state(State state, std::string_view cause, Steps& steps) {
  end_exchanges();
  wish_ = kActive;
  const std::optional<unsigned> row = arc(state_, state, place_.upstream, place_.flit256);
  if (state == state_ || (!row && state != kReset)) return;
  const bool by_detect_rule = state == kReset && (!row || state_ == kRetrain);
  steps.push_back(
      {.vlsm = id_, .from = state_, .to = state, .row = by_detect_rule ? 0 : *row, .cause = cause});
  state_ = state;
}

Vlsm::Expiry Vlsm::handle_timeout(Instant now) {
  if (now < deadline_) return Expiry::kNothing;
  deadline_ = kNever;
  if (!pm_) {
    // A Recovery leaves a 256B vLSM alone, and its replay may yet bring the answer. A second Request would
    // then be answered too, so it is sent only after a second wait.
    if (place_.flit256) {
      handshake_.overdue = !handshake_.overdue;
      if (handshake_.overdue) {
        deadline_ = now + settings_.watchdog;
      } else {
        handshake_.request_sent = false;
      }
    }
    return Expiry::kWatchdog;
  }
  if (place_.upstream && place_.flit256) return Expiry::kNoPmResponse;
  pm_->due = true;  // Even with the last timeout: the link layer may ask again before the abort has left.
  if (!place_.upstream) return Expiry::kNothing;
  if (pm_->retries < settings_.pm_retries) {
    ++pm_->retries;
  } else {
    wish_ = kActive;
  }
  return Expiry::kNothing;
}

// Receiving.

Vlsm::Verdict Vlsm::handle_almp(const wire::Almp& almp, Instant now, Steps& steps) {
  if (state_ > kRetrain) return Verdict::kAccepted;  // The link is going down.
  if (!exchange_) {
    return almp.kind == Kind::kRequest ? receive_request(almp.state, now, steps)
                                       : receive_status(almp.state, steps);
  }
  if (almp.kind != Kind::kStatus || exchange_->received) return Verdict::kUnexpected;
  if (!resolve(exchange_->snapshot, almp.state, place_.upstream)) return Verdict::kUnresolvable;
  exchange_->received = almp.state;
  finish_exchange(steps);
  return Verdict::kAccepted;
}

Vlsm::Verdict Vlsm::receive_request(State state, Instant now, Steps& steps) {
  if (state == kActive) {
    if (!active() && state_ != kActivePmnak) wish_ = kActive;
    if (is_l1(state_)) move(kRetrain, "Request{Active} came", steps);
    if (!place_.upstream && pm_) end_exchanges();  // An abort before the commit point.
    handshake_.status_owed = state_ != kL2;
    return Verdict::kAccepted;
  }
  if (place_.upstream || awaits_status()) return Verdict::kUnexpected;
  // In 68B mode, a repeated Request may cross the Status that settles it.
  if (!active() || pm_) return place_.flit256 ? Verdict::kUnexpected : Verdict::kAccepted;
  pm_ = PmEntry{.requested = state};
  if (place_.flit256) deadline_ = now + settings_.pmnak_delay;
  return Verdict::kAccepted;
}

Vlsm::Verdict Vlsm::receive_status(State state, Steps& steps) {
  if (awaits_status() && state == kActive) {
    handshake_.status_received = true;
    handshake_.overdue = false;
    deadline_ = kNever;
    finish_handshake(steps);
    return Verdict::kAccepted;
  }
  const bool refused = state == kActivePmnak;
  if (!place_.upstream || !pm_ || !(refused || answers(state, pm_->requested))) return Verdict::kUnexpected;
  end_exchanges();
  move(state, refused ? "the Downstream Port refused" : "the Downstream Port accepted", steps);
  // The link layer may have been holding a wish to transmit (§5.1.2.4.2.2).
  if (refused && wish_ == kActive) handle_wish(kActive, steps);
  return Verdict::kAccepted;
}

// Transmitting.

std::optional<wire::Almp> Vlsm::next_almp() const {
  if (exchange_)
    return exchange_->sent ? std::nullopt
                           : std::optional{wire::Almp{id_, Kind::kStatus, exchange_->snapshot}};
  if (handshake_.status_owed) return wire::Almp{id_, Kind::kStatus, kActive};
  if (pm_) return next_of_pm_entry(*pm_);
  if (handshake_.request_sent) return std::nullopt;
  if (state_ == kReset || state_ == kRetrain || (is_l1(state_) && wish_ == kActive)) {
    return wire::Almp{id_, Kind::kRequest, kActive};
  }
  if (place_.upstream && active() && is_pm(wish_)) return wire::Almp{id_, Kind::kRequest, wish_};
  return std::nullopt;
}

std::optional<wire::Almp> Vlsm::next_of_pm_entry(const PmEntry& entry) const {
  if (place_.upstream) {
    if (!place_.flit256 && wish_ != entry.requested) return wire::Almp{id_, Kind::kRequest, kActive};
    if (entry.due) return wire::Almp{id_, Kind::kRequest, entry.requested};
  } else {
    if (const auto state = granted(entry.requested, wish_)) return wire::Almp{id_, Kind::kStatus, *state};
    if (entry.due) return wire::Almp{id_, Kind::kStatus, kActivePmnak};
  }
  return std::nullopt;
}

wire::Almp Vlsm::poll_almp(Instant now, Steps& steps) {
  const std::optional<wire::Almp> almp = next_almp();
  ensure(almp.has_value(), "an ALMP is polled only when there is one");
  if (exchange_) {
    exchange_->sent = true;
    deadline_ = now + settings_.watchdog;
    finish_exchange(steps);
  } else if (almp->kind == Kind::kRequest) {
    sent_request(almp->state, now);
  } else {
    sent_status(almp->state, steps);
  }
  return *almp;
}

std::optional<wire::Almp> Vlsm::poll_overtaking_request(Instant now) {
  if (!handshake_.status_owed || handshake_.request_sent || (state_ != kReset && state_ != kRetrain))
    return std::nullopt;
  sent_request(kActive, now);
  return wire::Almp{id_, Kind::kRequest, kActive};
}

void Vlsm::sent_request(State state, Instant now) {
  if (state == kActive) {
    pm_.reset();
    handshake_.request_sent = true;
    deadline_ = now + settings_.watchdog;
  } else {
    pm_ = PmEntry{.requested = state, .retries = pm_ ? pm_->retries : 0};
    deadline_ = now + (place_.flit256 ? kPmTimeout : settings_.pm_retry);
  }
}

void Vlsm::sent_status(State state, Steps& steps) {
  if (state == kActive) {
    handshake_.status_owed = false;
    handshake_.status_sent = state_ == kReset || state_ == kRetrain;
    finish_handshake(steps);
  } else {
    end_exchanges();
    if (state != kActivePmnak) move(state, "both link layers ask for it", steps);
  }
}

// Moving on.

void Vlsm::finish_exchange(Steps& steps) {
  if (!exchange_->sent || !exchange_->received) return;
  const Resolution found = resolve(exchange_->snapshot, *exchange_->received, place_.upstream).value();
  steps.push_back({Step::Kind::kResolution, id_, found.sent, found.received, found.resolved, found.row});
  end_exchanges();
  if (found.resolved == kRetrain || found.resolved == kReset) wish_ = kActive;
  if (found.resolved != state_) move(found.resolved, "status synchronization", steps);
}

void Vlsm::finish_handshake(Steps& steps) {
  if (!handshake_.status_received || !(active() || handshake_.status_sent)) return;
  handshake_ = {.status_owed = handshake_.status_owed};
  if (!active()) move(kActive, "Status{Active} was sent and received", steps);
}

void Vlsm::end_exchanges() {
  exchange_.reset();
  handshake_ = {};
  pm_.reset();
  deadline_ = kNever;
}

void Vlsm::move(State to, std::string_view cause, Steps& steps) {
  const std::optional<unsigned> row = arc(state_, to, place_.upstream, place_.flit256);
  ensure(row.has_value(), "a vLSM moves only as Table 5-3 allows");
  steps.push_back({.vlsm = id_, .from = state_, .to = to, .row = *row, .cause = cause});
  state_ = to;
}

}  // namespace flitlab::arbmux
