#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "base/field.h"
#include "wire/flit68.h"

namespace flitlab::wire {

/// A link layer control flit (CXL 2.0 §4.2.6).
struct Control68 {
  /// SubType and LLCTRL, as byte 4 holds them. Any other value is reserved, or belongs to link encryption.
  enum class Kind : std::uint8_t {
    kRetryIdle = 0x01,
    kLlcrd = 0x10,
    kRetryReq = 0x11,
    kRetryAck = 0x21,
    kRetryFrame = 0x31,
    kInitParam = 0x8C,
  };

  Kind kind = Kind::kRetryIdle;
  std::uint64_t payload = 0;  ///< For an LLCRD, Full_Ack with the header's Ak as bit 3.
  std::uint32_t credits = 0;  ///< For an LLCRD, the credit fields where the flit header has them.

  [[nodiscard]] bool is_retry() const;

  bool operator==(const Control68&) const = default;
};

namespace llcrd {
inline constexpr Field kFullAck{"full_ack", 0, 8};
}  // namespace llcrd

namespace retry_req {
inline constexpr Field kEseq{"eseq", 0, 8};
inline constexpr Field kNumRetry{"num_retry", 16, 5};
inline constexpr Field kNumPhyReinit{"num_phy_reinit", 21, 5};
}  // namespace retry_req

namespace retry_ack {
inline constexpr Field kEmpty{"empty", 0, 1};
inline constexpr Field kViral{"viral", 1, 1};
inline constexpr Field kNumRetry{"num_retry", 3, 5};
inline constexpr Field kWrPtr{"wr_ptr", 8, 8};
inline constexpr Field kEseq{"eseq", 16, 8};
inline constexpr Field kNumFreeBuf{"num_free_buf", 24, 8};
inline constexpr Field kViralLdIdVector{"viral_ld_id_vector", 32, 16};
}  // namespace retry_ack

namespace init_param {
inline constexpr Field kInterconnectVersion{"interconnect_version", 0, 4};
inline constexpr Field kLlrWrapValue{"llr_wrap_value", 24, 8};
}  // namespace init_param

/// "RETRY.Req". Empty for a kind that is not listed.
std::string_view name(Control68::Kind kind);
/// The fields of the payload.
std::span<const Field> layout(Control68::Kind kind);

Payload encode(const Control68& control);
/// The bits between SubType and the payload are zero. Only link encryption uses them (§4.2.2).
bool static_bits_hold(const Payload& payload);
/// For a control flit: it is an LLCRD, and its static bits hold.
bool is_llcrd(const Payload& payload);
/// The header of `payload` has Type 1.
Control68 decode_control68(const Payload& payload);

}  // namespace flitlab::wire
