#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <optional>
#include <string_view>
#include <utility>

#include "base/ring.h"
#include "base/rule.h"
#include "base/select.h"
#include "base/time.h"
#include "link/cachemem/credit_return.h"
#include "link/cachemem/packer.h"
#include "link/cachemem/retry.h"
#include "link/cachemem/retry_buffer.h"
#include "wire/control68.h"
#include "wire/flit68.h"
#include "wire/unpack68.h"

namespace flitlab::cachemem {

/// The standard counts the flush timer in link layer clocks and names no frequency. Ours is 1 GHz.
inline constexpr Duration kLinkLayerClock = std::chrono::nanoseconds{1};

/// What a link layer samples when it starts. Software sets most of it (CXL 2.0 §8.2.5.11).
struct Settings {
  Credits buffers{};  ///< Zero for a protocol that is not enabled.
  unsigned llr_wrap_value = 127;
  unsigned interconnect_version = 2;
  unsigned ack_force_threshold = 16;
  unsigned flush_clocks = 32;
  bool multi_data_header = true;
  LocalRetry::Limits retry;
};

/// One end of a CXL.cachemem link in 68B flit mode (CXL 2.0 §4.2): initialisation, credits, acknowledgement
/// and retry. It holds no scheduler: flits and the time go in, flits, messages and a deadline come out.
class alignas(kCacheLineBytes) LinkLayer {
 public:
  struct Counters {
    std::uint64_t protocol_flits = 0;
    std::uint64_t all_data_flits = 0;
    std::uint64_t llcrd_flits = 0;
    std::uint64_t crc_errors = 0;
    std::uint64_t replays = 0;  ///< Begun by this end.
  };

  /// What the partner last said of itself, which registers show.
  struct Heard {
    std::uint64_t init_param = 0;
    std::uint64_t retry_req = 0;
    std::uint64_t retry_ack = 0;
  };

  /// Debug controls that hold initialisation back.
  struct Stalls {
    bool init = false;
    bool credits = false;
  };

  /// `way` is the direction in which this end transmits.
  LinkLayer(Direction way, const Settings& settings);

  // The transaction layer's side.
  void send(const wire::Message& message) { packer_.push(message); }
  /// Each message keeps its receive buffer until release().
  [[nodiscard]] Ring<wire::Message>& received() { return received_; }
  void release(wire::Channel channel, Instant now) {
    credit_return_.release(wire::credit_class(channel));
    flush_at_ = select(flush_at_ == kNever, now + flush_time_, flush_at_);
  }

  /// Spoils the next flit, so that the partner asks for the RETRY.Ack that tells it (§4.2.9.1).
  void send_viral(std::uint16_t ld_ids) {
    viral_ = viral_.value_or(0) | ld_ids;
    spoil_next_ = true;
    steady_ = false;
  }
  /// The Viral LD-ID Vector of the RETRY.Ack that last came, if it said viral.
  [[nodiscard]] std::optional<std::uint16_t> poll_viral() {
    return heard_viral_ ? std::exchange(heard_viral_, std::nullopt) : std::nullopt;
  }

  // The ARB/MUX's side.
  void handle_flit(const wire::Flit68& flit, Instant now);
  /// The vLSM left Active, so flits may have been lost both ways (§4.2.8.6).
  void handle_retrain();
  void handle_resume() { local_.handle_phy_ready(); }
  [[nodiscard, gnu::always_inline]] bool has_flit(Instant now) const {
    return next_flit(now) != Next::kNothing;
  }
  /// Writes the flit and returns true, if has_flit().
  bool poll_flit(Instant now, wire::Flit68& flit);
  /// When has_flit() may turn true by itself, or kNever.
  [[nodiscard]] Instant poll_timeout() const { return flush_at_; }
  [[nodiscard]] bool poll_retrain_request() { return local_.poll_retrain_request(); }
  /// A rule that the last flit broke, or null.
  [[nodiscard]] const Rule* poll_violation() {
    return violation_ ? std::exchange(violation_, nullptr) : nullptr;
  }

  /// True only while it is up and has nothing to do with retry or viral, so that a flit need not ask about
  /// those. It turns true again with the next traffic that this end sends.
  [[nodiscard]] bool steady() const { return steady_; }
  void set_stalls(Stalls stalls) { stalls_ = stalls; }

  /// What holds back the messages of a credit class.
  [[nodiscard]] std::string_view waiting_for(std::size_t type) const;
  /// In the retry buffer.
  [[nodiscard]] bool has_room_for_messages() const {
    return buffer_.num_free_buf() > kReservedEntries + Packer::kMaxAllDataRun;
  }
  [[nodiscard]] bool init_sent() const { return init_sent_; }
  [[nodiscard]] bool initialized() const { return init_sent_ && init_received_; }
  [[nodiscard]] const LocalRetry& local_retry() const { return local_; }
  [[nodiscard]] const Packer& packer() const { return packer_; }
  [[nodiscard]] const CreditReturn& credit_return() const { return credit_return_; }
  [[nodiscard]] const RetryBuffer& retry_buffer() const { return buffer_; }
  [[nodiscard]] const Heard& heard() const { return heard_; }
  [[nodiscard]] const Counters& counters() const { return counters_; }

 private:
  /// Those up to kLlcrd are traffic.
  enum class Next : std::uint8_t {
    kNothing,
    kAllData,
    kProtocol,
    kLlcrd,
    kInit,
    kReplay,
    kRetrySequence,
    kIdle
  };

  /// The last free entry is never used, and the one before it only by a flit that acknowledges (§4.2.8.1).
  static constexpr unsigned kReservedEntries = 2;

  [[nodiscard, gnu::always_inline]] Next next_flit(Instant now) const {
    if (!steady_) [[unlikely]] {
      return next_flit_of_any(now);
    }
    return packer_.all_data_due() ? Next::kAllData : next_with_header(now, /*must_send=*/false);
  }
  [[nodiscard, gnu::always_inline]] Next next_with_header(Instant now, bool must_send) const {
    if (packer_.has_flit() && has_room_for_messages()) return Next::kProtocol;
    const bool forced = must_send || num_ack_ >= ack_force_threshold_ ||
                        (now >= flush_at_ && (num_ack_ > 1 || owes_credits()));
    return forced && buffer_.num_free_buf() >= kReservedEntries + (num_ack_ == 0 ? 1 : 0) ? Next::kLlcrd
                                                                                          : Next::kNothing;
  }

  // link_layer_tx.cpp. What ends in "any" does not take steady() for granted.
  [[nodiscard]] Next next_flit_of_any(Instant now) const;
  bool write_any(Instant now, wire::Flit68& flit);
  void write_traffic(Next next, Instant now, wire::Flit68& flit);
  void write_init_or_retry(Next next, wire::Flit68& flit);
  [[nodiscard]] bool owes_credits() const { return credit_return_.any_owed() && !stalls_.credits; }
  void start_flush_timer(Instant now) {
    // One Ack alone waits, or two idle ends would acknowledge each other's LLCRDs for ever (§4.2.8.2).
    const bool owes = num_ack_ / 2 + credit_return_.total_owed() > 0;
    const Instant due = select(owes, now + flush_time_, kNever);
    flush_at_ = select(due < flush_at_, due, flush_at_);
  }
  std::uint32_t take_credits() { return stalls_.credits ? 0 : credit_return_.take_fields(); }
  std::uint32_t take_acks_and_credits(Instant now);
  wire::Control68 take_llcrd(Instant now);
  wire::Control68 next_of_retry_sequence();
  wire::Control68 retry_ack(RetryRequest request);

  // link_layer_rx.cpp
  void handle_any(const wire::Flit68& flit, Instant now);
  void count_retryable_flit(Instant now);
  void handle_retry(const wire::Control68& control, bool framed);
  void handle_control(const wire::Control68& control);
  void handle_protocol(const wire::Payload& payload);
  void handle_acks_and_credits(unsigned acks, std::uint32_t header);
  void handle_shared_credits(std::uint32_t header);
  void check(bool holds, const Rule& rule) {
    if (!holds) [[unlikely]] {
      violation_ = &rule;
    }
  }

  // What each flit needs comes first, and shares few cache lines.
  Direction way_;
  bool steady_ = false;
  Stalls stalls_;
  unsigned ack_force_threshold_;
  unsigned eseq_ = 0;
  unsigned eseq_wrap_ = 9;  // Until INIT.Param tells (§4.2.7).
  unsigned num_ack_ = 0;
  Duration flush_time_;
  Instant flush_at_ = kNever;
  const Rule* violation_ = nullptr;
  RetryBuffer buffer_;
  CreditReturn credit_return_;
  Counters counters_;
  Ring<wire::Message> received_;
  wire::Unpacker68 unpacker_;
  Packer packer_;

  Settings settings_;
  bool heard_clean_flit_ = false;
  bool init_sent_ = false;
  bool init_received_ = false;
  bool spoil_next_ = false;
  std::optional<std::uint16_t> viral_;
  std::optional<std::uint16_t> heard_viral_;
  RemoteRetry remote_;
  LocalRetry local_;
  unsigned frames_sent_ = 0;
  unsigned frames_received_ = 0;
  Heard heard_;
};

}  // namespace flitlab::cachemem
