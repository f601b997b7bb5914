#pragma once

#include <cstdint>
#include <variant>

#include "wire/dllp.h"
#include "wire/tlp.h"

// The four DLLP bytes of a flit, which have no CRC of their own (PCIe 6.2 §3.5.1, §4.2.3.4.2).

namespace flitlab::wire {

/// NOP2, and any DLLP that a receiver may ignore.
struct NopDllp {
  bool operator==(const NopDllp&) const = default;
};

struct FeatureDllp {
  static constexpr std::uint32_t kScaledFlowControl = 1;

  bool ack = false;
  std::uint32_t supported = kScaledFlowControl;

  bool operator==(const FeatureDllp&) const = default;
};

/// InitFC1, InitFC2 or UpdateFC.
struct FlowControlDllp {
  /// Scales 1, 2 and 3 count in units of 1, 4 and 16. In an InitFC a value of zero has three meanings.
  struct Amount {
    static constexpr unsigned kInfinite = 0;
    static constexpr unsigned kZero = 1;
    static constexpr unsigned kMerged = 2;

    unsigned scale = 0;
    unsigned value = 0;

    bool operator==(const Amount&) const = default;
  };

  Dllp::Type type = Dllp::Type::kUpdateFc;
  FcType fc_type = FcType::kPosted;
  bool dedicated = false;
  unsigned vc = 0;
  Amount headers;
  Amount data;

  bool operator==(const FlowControlDllp&) const = default;
};

/// Shared credits, in the scales that initialisation set.
struct OptimizedUpdateFc {
  unsigned vc = 0;
  unsigned non_posted_headers = 0;
  unsigned posted_headers = 0;
  unsigned posted_data = 0;

  bool operator==(const OptimizedUpdateFc&) const = default;
};

/// What befell the last TLP of a flit.
enum class FlitStatus : std::uint8_t { kGood, kNullified, kPoisoned, kReserved };

struct FlitMarker {
  FlitStatus status = FlitStatus::kGood;

  bool operator==(const FlitMarker&) const = default;
};

using FlitDllp = std::variant<NopDllp, FeatureDllp, FlowControlDllp, OptimizedUpdateFc, FlitMarker>;

struct DllpPayload {
  std::uint32_t bits = 0;  ///< The first byte is the highest.
  bool type = false;       ///< Type of DLLP Payload, in the flit's header.

  bool operator==(const DllpPayload&) const = default;
};

DllpPayload encode_flit_dllp(const FlitDllp& dllp);
FlitDllp decode_flit_dllp(DllpPayload payload);

}  // namespace flitlab::wire
