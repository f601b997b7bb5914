#include "link/cachemem/retry.h"

#include "base/assert.h"

namespace flitlab::cachemem {

void LocalRetry::handle_error() {
  if (state_ == State::kNormal) enter_llrreq();
}

void LocalRetry::handle_request_sent() {
  ensure(state_ == State::kLlrReq, "RETRY.Req is sent from RETRY_LLRREQ");
  ++num_retry_;
  state_ = State::kLocalIdle;
}

bool LocalRetry::handle_ack(unsigned num_retry, bool empty) {
  if (state_ == State::kNormal) return false;
  // Another number answers a request that has timed out.
  if (state_ == State::kLocalIdle && num_retry + 1 == num_retry_) {
    state_ = State::kNormal;
    if (empty) num_retry_ = num_phy_reinit_ = 0;
  }
  return true;
}

void LocalRetry::handle_phy_reinit() {
  if (state_ != State::kAbort) state_ = State::kPhyReinit;
}

void LocalRetry::handle_phy_ready() {
  if (state_ != State::kPhyReinit) return;
  num_retry_ = 0;
  enter_llrreq();
}

void LocalRetry::enter_llrreq() {
  timeout_ = 0;
  if (num_retry_ < limits_.max_num_retry) {
    state_ = State::kLlrReq;
  } else if (num_phy_reinit_ < limits_.max_num_phy_reinit) {
    ++num_phy_reinit_;
    retrain_request_ = true;
    state_ = State::kPhyReinit;
  } else {
    state_ = State::kAbort;
  }
}

std::string_view name(LocalRetry::State state) {
  using enum LocalRetry::State;
  switch (state) {
    case kNormal: return "RETRY_LOCAL_NORMAL";
    case kLlrReq: return "RETRY_LLRREQ";
    case kLocalIdle: return "RETRY_LOCAL_IDLE";
    case kPhyReinit: return "RETRY_PHY_REINIT";
    case kAbort: return "RETRY_ABORT";
  }
  return {};
}

}  // namespace flitlab::cachemem
