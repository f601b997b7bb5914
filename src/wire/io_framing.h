#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <variant>
#include <vector>

#include "wire/dllp.h"
#include "wire/flit68.h"

// CXL.io fills its flits with the tokens of an x16 PCIe link at 128b/130b, whatever the real width and rate
// (CXL 2.0 §4.1, PCIe 6.2 §4.2.2.3). A payload is four symbol times of 16 lanes.

namespace flitlab::wire {

inline constexpr unsigned kSequenceNumbers = 4096;

/// Its low byte is sent first (PCIe 6.2 §3.6.2.1).
std::uint32_t lcrc(unsigned sequence, std::span<const std::uint8_t> packet);

/// `dwords` counts the token, the TLP and the LCRC.
std::array<std::uint8_t, 4> stp_token(std::size_t dwords, unsigned sequence);

/// Lays packets into payloads. A TLP may run on into the next payload; a DLLP never does.
class IoFramer {
 public:
  /// Starts a payload of IDL tokens, and writes into it what is left of the last TLP.
  void begin();
  [[nodiscard]] const Payload& payload() const { return payload_; }

  [[nodiscard]] bool fits_dllp() const { return dllp_position() + kFramedDllpBytes <= kPayloadBytes; }
  [[nodiscard]] bool fits_tlp() const { return position_ < kPayloadBytes; }
  void add(const Dllp& packet);
  /// `packet` is an encoded TLP. A nullified one gets an inverted LCRC and an EDB token. `damage` is XORed
  /// onto the LCRC.
  void add(unsigned sequence, std::span<const std::uint8_t> packet, bool nullified = false,
           std::uint32_t damage = 0);

  // For a TLP that was added before all of it was known.
  /// How far into it the next payload reaches.
  [[nodiscard]] std::size_t reach() const { return sent_ + kPayloadBytes - kTokenBytes; }
  void amend(std::size_t offset, std::span<const std::uint8_t> bytes);
  /// Ends it as it now stands, before any of its LCRC has left.
  void seal(bool nullified);

  /// A TLP is unfinished, or ended with the payload, so that the receiver waits to see if an EDB follows
  /// (CXL 3.1 §6.2.2.7).
  [[nodiscard]] bool owes_payload() const { return !frame_.empty(); }
  /// After a Recovery, an unfinished TLP is sent again in full (CXL 3.1 §6.7).
  void rewind() { sent_ = 0; }

 private:
  static constexpr std::size_t kFramedDllpBytes = 8;
  static constexpr std::size_t kTokenBytes = 4;

  [[nodiscard]] std::size_t dllp_position() const;
  void continue_frame();

  Payload payload_{};
  std::size_t position_ = 0;
  std::size_t earliest_sdp_ = 0;  // A symbol time holds one SDP token at most.
  std::vector<std::uint8_t> frame_;
  std::size_t sent_ = 0;
  unsigned sequence_ = 0;
  std::uint32_t damage_ = 0;
};

struct FramedTlp {
  enum class Check : std::uint8_t { kGood, kBadLcrc, kNullified };
  Check check = Check::kGood;
  unsigned sequence = 0;
  std::vector<std::uint8_t> bytes;
};

struct FramingError {
  std::string_view cause;
};

using IoFrame = std::variant<DllpBytes, FramedTlp, FramingError>;

/// Finds the packets in a stream of payloads.
class IoDeframer {
 public:
  /// What `payload` completes. A FramingError comes last: the rest of the payload is dropped.
  std::vector<IoFrame> parse(const Payload& payload);
  /// What has come of a TLP that has that number and has not ended. Otherwise empty.
  [[nodiscard]] std::span<const std::uint8_t> partial(unsigned sequence) const {
    return state_ >= State::kTlp && sequence_ == sequence ? std::span{body_}
                                                          : std::span<const std::uint8_t>{};
  }

 private:
  enum class State : std::uint8_t { kToken, kDllp, kTlp, kAfterTlp };
  using Dword = std::span<const std::uint8_t, 4>;

  void take(Dword dword, std::vector<IoFrame>& frames);
  void take_token(Dword dword, std::vector<IoFrame>& frames);
  [[nodiscard]] FramedTlp finish_tlp(bool ended_bad) const;

  State state_ = State::kToken;
  DllpBytes dllp_{};
  unsigned sequence_ = 0;
  std::size_t expected_bytes_ = 0;
  std::vector<std::uint8_t> body_;  // The TLP and its LCRC.
};

}  // namespace flitlab::wire
