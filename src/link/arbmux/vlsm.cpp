#include "link/arbmux/vlsm.h"

#include "base/rules/arbmux.h"

namespace flitlab::arbmux {

using Kind = wire::Almp::Kind;

void Vlsm::handle_recovery() {
  // A second Recovery before the exchange is over must not turn the snapshot into Retrain (§5.1.2.3.1).
  exchange_ = StatusExchange{.snapshot = exchange_ ? exchange_->snapshot : state_};
  handshake_ = {};
  if (active()) state_ = State::kRetrain;
}

const Rule* Vlsm::handle_almp(const wire::Almp& almp) {
  if (exchange_) return handle_exchange(*exchange_, almp);
  const bool awaits_status = handshake_.request_sent && !handshake_.status_received;
  if (almp.kind == Kind::kStatus) {
    if (!awaits_status || almp.state != State::kActive) return &rules::kUnexpectedAlmp;
    handshake_.status_received = true;
    advance();
  } else if (almp.state == State::kActive) {
    handshake_.status_owed = true;
  } else if (awaits_status) {
    return &rules::kUnexpectedAlmp;
  }
  // Any other Request is for a power state, which silence refuses (§5.1.2.4.2.1).
  return nullptr;
}

const Rule* Vlsm::handle_exchange(StatusExchange& exchange, const wire::Almp& almp) {
  if (almp.kind != Kind::kStatus || exchange.resolved) return &rules::kUnexpectedAlmp;
  const std::optional<Resolution> resolution = resolve(exchange.snapshot, almp.state);
  if (!resolution) return &rules::kStatusResolution;
  exchange.resolved = resolution->resolved;
  advance();
  return nullptr;
}

bool Vlsm::has_almp() const { return exchange_ ? !exchange_->sent : request_due() || handshake_.status_owed; }

wire::Almp Vlsm::poll_almp() {
  wire::Almp almp{.vlsm = id_, .kind = Kind::kStatus, .state = State::kActive};
  if (exchange_) {
    exchange_->sent = true;
    almp.state = exchange_->snapshot;
  } else if (request_due()) {
    handshake_.request_sent = true;
    almp.kind = Kind::kRequest;
  } else {
    handshake_.status_owed = false;
    handshake_.status_sent = true;
  }
  advance();
  return almp;
}

void Vlsm::advance() {
  if (exchange_ && exchange_->sent && exchange_->resolved) {
    state_ = *exchange_->resolved;
    exchange_.reset();
  } else if (handshake_.status_sent && handshake_.status_received) {
    state_ = State::kActive;
  }
}

}  // namespace flitlab::arbmux
