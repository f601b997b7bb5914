#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/ring.h"
#include "base/time.h"
#include "link/io/config.h"
#include "link/io/data_link.h"
#include "link/io/flow_control.h"
#include "link/io/shared_credits.h"
#include "wire/flit256.h"
#include "wire/flit_dllp.h"
#include "wire/io_flit256.h"
#include "wire/tlp.h"

namespace flitlab::io {

/// One port's CXL.io link layer in 256B flit mode: PCIe's data link layer in Flit Mode, with the flow control
/// of VC0 (PCIe 6.2 §3, §2.6). The physical layer delivers TLP bytes once and in order, but may lose any
/// DLLP.
///
/// Like DataLink it falls silent at rest, and repeats its UpdateFCs when the partner can be in need. A
/// transmitter that is starved by a lost one all the same asks for a Recovery.
///
/// After any call, look at has_flit(), poll_timeout(), poll_retrain_request() and poll_violation().
class DataLink256 {
 public:
  using Violation = DataLink::Violation;

  /// What the physical layer must know of a flit.
  struct Sent {
    bool nop = false;        ///< It has a DLLP and no TLP bytes.
    bool dllp_type = false;  ///< Its DLLP payload is an Optimized_Update_FC or a Flit_Marker.
  };

  DataLink256(const Config& config, wire::Layout256 layout);

  void handle_link_up(Instant now);
  /// Discards every TLP.
  void handle_link_down();
  /// The link is in Recovery or asleep from here until handle_resume(). Nothing is sent, and the timers hold.
  void handle_retrain(Instant now);
  void handle_resume(Instant now);
  /// A payload flit, with the header that the physical layer gave it.
  void handle_flit(Instant now, const wire::Flit256& flit, wire::Part256 part);
  /// A flit of which only the DLLP payload counts: a NOP flit, or one whose TLP bytes were discarded.
  void handle_dllp(Instant now, const wire::Flit256& flit);
  void handle_timeout(Instant now);

  [[nodiscard]] bool has_flit() const { return has_dllp() || has_tlp(); }
  /// A NOP flit would be of use.
  [[nodiscard]] bool has_dllp() const;
  [[nodiscard]] bool has_tlp() const;
  /// Writes all the data bytes: a NOP flit unless has_tlp() and `payload_allowed`.
  Sent poll_flit(Instant now, wire::Flit256& flit, bool payload_allowed = true);
  [[nodiscard]] std::optional<Instant> poll_timeout() const;
  /// The reason why the link should go through Recovery.
  std::optional<std::string_view> poll_retrain_request();
  std::optional<Violation> poll_violation();

  /// DL_Active.
  [[nodiscard]] bool active() const { return state_ == State::kActive; }
  /// Queues `tlp` until the link is active and has credit for it. A link that is down discards it, and one
  /// that Flit Mode cannot express is blocked and reported.
  void send(wire::Tlp tlp);
  /// Nullifies or poisons the TLP that is partly sent, or else the next, with a Flit_Marker.
  void mark(wire::FlitStatus status) { mark_ = status; }
  /// Frees the TLP's buffer, which returns its credits. One that a marker poisoned has EP set.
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

  /// Empty when idle.
  [[nodiscard]] std::string waiting_for() const;

 private:
  enum class State : std::uint8_t { kInactive, kFeature, kFcInit1, kFcInit2, kActive };

  void enter(State state);
  void advance_init();
  void on_dllp(const wire::FeatureDllp& dllp);
  void on_dllp(const wire::FlowControlDllp& dllp);
  void on_dllp(const wire::OptimizedUpdateFc& update);
  void on_tlp(Instant now, const wire::TlpReader::Found& found);
  bool discard(std::span<const std::uint8_t> bytes);
  void violate(const Rule& rule, std::string detail);

  void begin_tlp(Instant now);
  wire::FlitStatus write_tlps(Instant now, wire::TlpWriter& writer);
  wire::FlitDllp next_dllp(Instant now);
  [[nodiscard]] Instant refresh_deadline() const;
  [[nodiscard]] Instant starvation_deadline() const;

  Config config_;
  wire::Layout256 layout_;
  State state_ = State::kInactive;
  bool retraining_ = false;
  std::optional<std::string_view> retrain_request_;
  Ring<Violation> violations_;

  // Feature exchange and flow-control initialisation (§3.3, §3.4.1).
  bool heard_features_ = false;
  bool partner_initialised_ = false;  // Flag FI2.
  bool sent_init2_ = false;
  std::size_t init_dllps_due_ = 0;
  Instant init_deadline_ = kNever;

  // Transmitter.
  TransmitQueue queue_;
  SharedLimits limits_;
  std::vector<std::uint8_t> tlp_;  // The last to begin.
  std::size_t unsent_ = 0;         // At its end.
  std::shared_ptr<Flow> flow_;     // That TLP, while it is cut through and has not ended.
  wire::FlitStatus mark_ = wire::FlitStatus::kGood;
  Instant last_credit_activity_;  // When credits were last used or granted.

  // Receiver.
  wire::TlpReader reader_;
  SharedBuffers buffers_;
  Ring<wire::Tlp> received_;
  std::size_t held_ = 0;  // Those, and the TLPs that were taken and not released.
  std::uint64_t tlps_ended_ = 0;
  Instant last_refresh_;
};

}  // namespace flitlab::io
