#pragma once

#include <cstdint>

#include "wire/header256.h"

namespace flitlab::phy {

/// A payload flit's number runs from 1 to 1023, and then from 1 again.
namespace sequence {
inline constexpr unsigned kLast = 1023;
constexpr std::uint16_t plus(unsigned number, unsigned steps) {
  return static_cast<std::uint16_t>(number + steps > kLast ? number + steps - kLast : number + steps);
}
constexpr std::uint16_t next(unsigned number) { return plus(number, 1); }
constexpr std::uint16_t previous(unsigned number) { return plus(number, kLast - 1); }
/// (to - from) mod 1023.
constexpr unsigned distance(unsigned from, unsigned to) { return to >= from ? to - from : to + kLast - from; }
}  // namespace sequence

/// A receiver's Ack, Nak and discard rules (PCIe 6.2 §4.2.3.4.2.1.5). It has no RX Retry Buffer, so its Naks
/// are all standard ones.
class Acknowledger {
 public:
  enum class Verdict : std::uint8_t {
    kAccept,      ///< The next payload flit.
    kDllpOnly,    ///< A NOP flit, or a payload flit out of turn. Its Ack or Nak counts too.
    kDiscard,     ///< No explicit sequence number has come since the link entered L0.
    kZeroNumber,  ///< An explicit number of 0, which only IDLE flits have.
  };

  void handle_l0() { synchronized_ = false; }
  void handle_invalid_flit();
  Verdict handle_flit(const wire::Header256& header) {
    if (!synchronized_ || may_withdraw_ || nak_ || header.command == wire::ReplayCommand::kExplicit ||
        sequence::next(implicit_) != expected_) [[unlikely]] {
      return judge(header);
    }
    if (!header.is_payload()) return Verdict::kDllpOnly;
    implicit_ = expected_;
    return accept();
  }

  /// An explicit sequence number has come since the link entered L0.
  [[nodiscard]] bool synchronized() const { return synchronized_; }
  [[nodiscard]] bool nak_scheduled() const { return nak_; }
  /// TX_ACKNAK_FLIT_SEQ_NUM.
  [[nodiscard]] std::uint16_t last_accepted() const { return sequence::previous(expected_); }

  bool operator==(const Acknowledger&) const = default;

 private:
  Verdict judge(const wire::Header256& header);
  void track_number(const wire::Header256& header);
  Verdict accept() {
    expected_ = sequence::next(expected_);
    return Verdict::kAccept;
  }

  std::uint16_t expected_ = 1;                // NEXT_EXPECTED_RX_FLIT_SEQ_NUM.
  std::uint16_t implicit_ = sequence::kLast;  // IMPLICIT_RX_FLIT_SEQ_NUM.
  bool synchronized_ = false;                 // NON_IDLE_EXPLICIT_SEQ_NUM_FLIT_RCVD.
  bool nak_ = false;                          // NAK_SCHEDULED.
  bool may_withdraw_ = false;                 // NAK_WITHDRAWAL_ALLOWED.
};

}  // namespace flitlab::phy
