#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <utility>

namespace flitlab::cachemem {

/// The local retry state machine, LRSM (CXL 2.0 §4.2.8.5.1, Table 56): it has the partner send again what
/// arrived damaged, retrains the link when that does not help, and in the end gives up.
class LocalRetry {
 public:
  enum class State : std::uint8_t { kNormal, kLlrReq, kLocalIdle, kPhyReinit, kAbort };

  /// The defaults are the least that the standard suggests.
  struct Limits {
    unsigned timeout = 4096;  ///< Flits sent while waiting for RETRY.Ack.
    unsigned max_num_retry = 10;
    unsigned max_num_phy_reinit = 10;

    bool operator==(const Limits&) const = default;
  };

  explicit LocalRetry(Limits limits) : limits_{limits} {}

  [[nodiscard]] State state() const { return state_; }
  /// Otherwise every flit but a RETRY sequence is discarded.
  [[nodiscard]] bool normal() const { return state_ == State::kNormal; }
  /// Nor is anything left of the last retry, so that flits which are good change nothing.
  [[nodiscard]] bool at_rest() const {
    return normal() && num_retry_ + num_phy_reinit_ == 0 && !retrain_request_;
  }
  [[nodiscard]] unsigned num_retry() const { return num_retry_; }
  [[nodiscard]] unsigned num_phy_reinit() const { return num_phy_reinit_; }

  void handle_retryable_flit() { num_retry_ = num_phy_reinit_ = 0; }
  void handle_error();
  void handle_request_sent();
  /// False if no request was ever outstanding.
  bool handle_ack(unsigned num_retry, bool empty);
  void handle_flit_sent() {
    if (state_ == State::kLocalIdle && ++timeout_ == limits_.timeout) enter_llrreq();
  }
  void handle_phy_reinit();
  void handle_phy_ready();

  [[nodiscard]] bool poll_retrain_request() { return std::exchange(retrain_request_, false); }

  bool operator==(const LocalRetry&) const = default;

 private:
  void enter_llrreq();

  Limits limits_;
  State state_ = State::kNormal;
  unsigned timeout_ = 0;
  unsigned num_retry_ = 0;
  unsigned num_phy_reinit_ = 0;
  bool retrain_request_ = false;
};

/// "RETRY_LLRREQ".
std::string_view name(LocalRetry::State state);

/// The remote retry state machine, RRSM (Table 57): the RETRY.Req that awaits our RETRY.Ack, if there is one.
struct RetryRequest {
  unsigned eseq = 0;
  unsigned num_retry = 0;

  bool operator==(const RetryRequest&) const = default;
};
using RemoteRetry = std::optional<RetryRequest>;

/// RETRY.Frame flits ahead of a RETRY.Req or RETRY.Ack: one more than a run of data could mimic (§4.2.8.4).
inline constexpr unsigned kRetryFrames = 5;

}  // namespace flitlab::cachemem
