#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <utility>

#include "base/ring.h"
#include "base/rule.h"
#include "base/time.h"
#include "link/cachemem/credit_return256.h"
#include "link/cachemem/link_layer.h"
#include "link/cachemem/packer256.h"
#include "wire/control256.h"
#include "wire/flit256.h"
#include "wire/unpack256.h"

namespace flitlab::cachemem {

/// One end of a CXL.cachemem link in 256B flit mode (CXL 3.1 §4.3): initialisation, credits and in-band
/// errors. The physical layer delivers each flit once and in order, so Recovery means nothing here.
/// It holds no scheduler: flits and the time go in, flits, messages and a deadline come out.
class LinkLayer256 {
 public:
  /// Of flits sent.
  struct Counters {
    std::uint64_t protocol_flits = 0;
    std::uint64_t credit_flits = 0;  ///< With credits and nothing else.
    std::uint64_t control_flits = 0;
    std::uint64_t empty_flits = 0;
  };

  /// What the physical layer must know of a flit.
  struct Sent {
    bool empty = false;
    bool spoilt = false;     ///< Its CRC, or that of its even half, is to be inverted.
    bool withdrawn = false;  ///< It leaves the retry buffer too.
  };

  /// `way` is the direction in which this end transmits. Of `settings` it uses the buffers, the flush timer
  /// and multi_data_header.
  LinkLayer256(Direction way, wire::Layout256 layout, const Settings& settings,
               unsigned back_invalidate_buffers = 0);

  // The transaction layer's side.
  void send(const wire::Message& message) { packer_.push(message); }
  /// Each message keeps its receive buffer until release().
  [[nodiscard]] Ring<wire::Message>& received() { return unpacker_.messages(); }
  void release(wire::Channel channel, Instant now) { release_class(wire::credit_class(channel), now); }

  /// The same for BISnp, which goes up, and BIRsp, which goes down. positions256::bi names their fields.
  void send_back_invalidate(Uint128 header) { packer_.push_back_invalidate(header); }
  [[nodiscard]] Ring<Uint128>& received_back_invalidates() { return unpacker_.back_invalidates(); }
  void release_back_invalidate(Instant now) { release_class(wire::kBackInvalidate, now); }

  // In-band errors. Each goes in a flit of its own, ahead of all messages and data.
  /// `ld_ids` has a bit for each logical device, on a link to an MLD.
  void send_viral(std::uint16_t ld_ids = 0) { controls_.push({wire::Control256::Kind::kViral, ld_ids}); }
  /// Poisons the data message that comes `offset` (0 to 7) after the one under way, or after the next.
  void send_late_poison(unsigned offset);
  /// With either: the error was seen while the next flit was on its way out (§4.3.6.2). That flit is spoilt
  /// and withdrawn, the control flit is spoilt so as to force a full replay, and then the first goes again.
  void stop_next_flit() { stop_next_flit_ = !controls_.empty() && packer_.has_flit() && !stopped_; }
  /// The LD-ID vector of the Viral messages received since the last call.
  [[nodiscard]] std::optional<std::uint16_t> poll_viral() { return std::exchange(viral_, std::nullopt); }

  // The ARB/MUX's side.
  void handle_flit(const wire::Flit256& flit, wire::Part256 part, Instant now);
  [[nodiscard, gnu::always_inline]] bool has_flit(Instant now) const {
    if (!initialized()) [[unlikely]] {
      return !init_sent_ && !stalls_.init;
    }
    return packer_.has_flit() || !controls_.empty() || stopped_ || (now >= flush_at_ && !stalls_.credits);
  }
  /// Writes all the data bytes: an Empty flit unless has_flit().
  Sent poll_flit(Instant now, wire::Flit256& flit);
  /// When has_flit() may turn true by itself, or kNever.
  [[nodiscard]] Instant poll_timeout() const { return flush_at_; }
  /// A rule that the last flit broke, or null.
  [[nodiscard]] const Rule* poll_violation() {
    return violation_ ? std::exchange(violation_, nullptr) : nullptr;
  }

  void set_stalls(LinkLayer::Stalls stalls) { stalls_ = stalls; }

  /// What holds back the messages of a credit class.
  [[nodiscard]] std::string_view waiting_for(std::size_t type) const;
  [[nodiscard]] bool init_sent() const { return init_sent_; }
  [[nodiscard]] bool initialized() const { return init_sent_ && init_received_; }
  [[nodiscard]] const Packer256& packer() const { return packer_; }
  [[nodiscard]] const CreditReturn256& credit_return() const { return credit_return_; }
  [[nodiscard]] const Counters& counters() const { return counters_; }

 private:
  void release_class(std::size_t type, Instant now) {
    credit_return_.release(type);
    flush_at_ = select(flush_at_ == kNever, now + flush_time_, flush_at_);
  }
  void write_protocol(Instant now, wire::Flit256& flit);
  void write_control(const wire::Control256& control, wire::Flit256& flit);
  void handle_control(const wire::Control256& control, Instant now);
  void handle_credits(Direction way, std::uint16_t field);
  void check(bool holds, const Rule& rule) {
    if (!holds) [[unlikely]] {
      violation_ = &rule;
    }
  }

  Direction way_;
  wire::Layout256 layout_;
  Duration flush_time_;
  LinkLayer::Stalls stalls_;
  bool init_sent_ = false;
  bool init_received_ = false;

  Packer256 packer_;
  Ring<wire::Control256> controls_;
  bool stop_next_flit_ = false;
  bool spoil_control_ = false;
  std::optional<wire::Flit256> stopped_;

  wire::Unpacker256 unpacker_;
  bool flit_has_content_ = false;  // So far, since its halves may come apart.
  CreditReturn256 credit_return_;
  Instant flush_at_ = kNever;
  std::optional<std::uint16_t> viral_;

  const Rule* violation_ = nullptr;
  Counters counters_;
};

}  // namespace flitlab::cachemem
