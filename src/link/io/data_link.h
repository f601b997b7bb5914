#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "base/ring.h"
#include "base/rule.h"
#include "base/time.h"
#include "link/io/config.h"
#include "link/io/flow_control.h"
#include "link/io/retry_buffer.h"
#include "regs/aer.h"
#include "wire/dllp.h"
#include "wire/flit68.h"
#include "wire/io_framing.h"
#include "wire/tlp.h"

namespace flitlab::io {

/// One port's CXL.io link layer: PCIe's data link layer in Non-Flit Mode, with the flow control of VC0
/// (PCIe 6.2 §3, §2.6).
///
/// A real port repeats its UpdateFCs for ever. This one falls silent at rest, and sends them when the partner
/// can be in need: after a Recovery, on a late InitFC2, and while its own buffers are occupied. A transmitter
/// that is starved by a lost UpdateFC all the same asks for a Recovery, as §2.6.1.2 provides.
///
/// After any call, look at has_payload(), poll_timeout(), poll_retrain_request() and poll_violation().
class DataLink {
 public:
  struct Counters {
    std::uint64_t crc_errors = 0;  ///< TLPs and DLLPs received with a bad CRC.
    std::uint64_t replays = 0;     ///< Begun.
  };
  struct Violation {
    const Rule* rule = nullptr;
    std::string detail;
  };

  DataLink() : DataLink{Config{}} {}
  explicit DataLink(const Config& config);

  void handle_link_up(Instant now);
  /// Discards every TLP, and keeps the counters.
  void handle_link_down();
  /// The link is in Recovery from here until handle_resume(). Nothing is sent, and the timers hold.
  void handle_retrain(Instant now);
  void handle_resume(Instant now);
  void handle_payload(Instant now, const wire::Payload& payload);
  void handle_timeout(Instant now);

  [[nodiscard]] bool has_payload() const;
  /// Writes all of `payload`: IDL tokens if there is nothing to send.
  void poll_payload(Instant now, wire::Payload& payload);
  [[nodiscard]] std::optional<Instant> poll_timeout() const;
  /// The reason why the link should go through Recovery.
  std::optional<std::string_view> poll_retrain_request();
  std::optional<Violation> poll_violation();

  /// DL_Active.
  [[nodiscard]] bool active() const { return state_ == State::kActive; }
  /// Queues `tlp` until the link is active and has credit for it. A link that is down discards it.
  void send(wire::Tlp tlp);
  /// Frees the TLP's buffer, which returns its credits.
  std::optional<wire::Tlp> receive();
  /// Like receive(), but the TLP holds its buffer until release().
  std::optional<wire::Tlp> take();
  void release(Charge charge);
  [[nodiscard]] std::size_t queued(wire::FcType type) const { return queue_.size(type); }
  [[nodiscard]] const TransmitQueue& queue() const { return queue_; }

  [[nodiscard]] Arriving arriving() const;
  /// A flit's worth of its data is ready. Call handle_flow() whenever it changes.
  void send(std::shared_ptr<Flow> flow);
  void handle_flow(Instant now);
  [[nodiscard]] bool has_flow() const { return flow_ != nullptr; }
  /// PCIe mode: no other flit can come between two payloads of a TLP.
  void set_continuous(bool continuous) { continuous_ = continuous; }

  /// A fault: so many more TLPs leave with a bad LCRC.
  void spoil_lcrcs(std::uint64_t count) { bad_lcrcs_ += count; }
  /// The correctable errors since the last call.
  regs::aer::Causes poll_errors() { return std::exchange(errors_, 0); }

  [[nodiscard]] const Counters& counters() const { return counters_; }
  /// Empty when idle.
  [[nodiscard]] std::string waiting_for() const;

 private:
  enum class State : std::uint8_t { kInactive, kFcInit1, kFcInit2, kActive };

  void on_frame(Instant now, const wire::DllpBytes& bytes);
  void on_frame(Instant now, const wire::FramedTlp& frame);
  void on_frame(Instant now, const wire::FramingError& error);
  void on_ack_or_nak(Instant now, const wire::Dllp& dllp);
  void on_init_fc(const wire::Dllp& dllp);
  void on_update_fc(const wire::Dllp& dllp);
  void accept(const wire::FramedTlp& frame);
  void schedule_nak();
  void advance_init();
  void begin_replay();
  void schedule_updates();
  void violate(const Rule& rule, std::string detail);

  [[nodiscard]] bool has_dllp() const;
  [[nodiscard]] bool has_tlp() const;
  wire::Dllp next_dllp(Instant now);
  void frame_next_tlp(Instant now);
  void frame(unsigned sequence, std::span<const std::uint8_t> bytes);
  void start_replay_timer(Instant now);
  // data_link_flow.cpp
  void begin_flow(std::shared_ptr<Flow> flow);
  [[nodiscard]] bool flow_is_short() const;
  void feed_flow();
  [[nodiscard]] std::optional<Instant> refresh_deadline() const;
  [[nodiscard]] std::optional<Instant> starvation_deadline() const;

  Config config_;
  Counters counters_;
  State state_ = State::kInactive;
  std::optional<Instant> retraining_since_;
  std::optional<std::string_view> retrain_request_;
  Ring<Violation> violations_;
  regs::aer::Causes errors_ = 0;

  // Flow-control initialisation (§3.4.1).
  std::array<bool, 3> recorded_{};    // Flag FI1, for each FcType.
  bool partner_initialised_ = false;  // Flag FI2.
  bool sent_init2_ = false;
  std::size_t init_dllps_due_ = 0;
  std::optional<Instant> init_deadline_;

  // Transmitter.
  TransmitQueue queue_;
  RetryBuffer retry_;
  wire::IoFramer framer_;
  std::optional<Instant> replay_deadline_;
  Instant last_credit_activity_;  // When credits were last used or granted.
  std::uint64_t bad_lcrcs_ = 0;

  // The TLP that is being cut through. No new one passes it.
  std::shared_ptr<Flow> flow_;
  bool flow_on_wire_ = false;    // False once it has been nullified for want of bytes.
  std::size_t flow_offset_ = 0;  // Of its data.
  std::size_t flow_fed_ = 0;
  bool continuous_ = false;

  // Receiver.
  wire::IoDeframer deframer_;
  bool lost_framing_ = false;
  unsigned next_rcv_seq_ = 0;
  bool nak_scheduled_ = false;
  std::optional<wire::Dllp::Type> reply_due_;  // Ack or Nak.
  Ring<wire::Tlp> received_;
  std::size_t held_ = 0;  // Those, and the TLPs that were taken and not released.
  std::uint64_t tlps_ended_ = 0;
  std::array<CreditPool, 3> buffers_;
  std::array<bool, 3> update_due_{};
  Instant last_refresh_;
};

}  // namespace flitlab::io
