#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#include "base/bytes.h"
#include "base/field.h"
#include "wire/slots256.h"

// What a 256B CXL.cachemem flit carries beside messages: credits and control (CXL 3.1 §4.3.5, §4.3.6).

namespace flitlab::wire {

struct Control256 {
  /// LLCTRL in the high nibble and SubType in the low one (Table 4-20). Other values are reserved.
  enum class Kind : std::uint8_t {
    kIdeIdle = 0x20,
    kIdeStart = 0x21,
    kIdeTmac = 0x22,
    kIdeMac = 0x23,
    kIdeStop = 0x24,
    kViral = 0x30,   ///< The payload has a bit for each LD-ID.
    kPoison = 0x31,  ///< The payload is kPoisonOffset.
    kInitParam = 0xC8,
  };
  static constexpr Field kPoisonOffset{"Poison Message Offset", 0, 4};

  Kind kind{};
  std::uint16_t payload = 0;

  bool operator==(const Control256&) const = default;
};

/// An H8 or HS8 slot.
constexpr Uint128 encode(const Control256& control) {
  return positions256::kSlotFmt.of(kControlFormat) | positions256::kLlctrl.of(raw(control.kind) / 16U) |
         positions256::kSubType.of(raw(control.kind) % 16U) |
         positions256::kControlPayload.of(control.payload);
}

constexpr Control256 decode_control256(Uint128 slot) {
  const std::uint64_t kind = 16 * positions256::kLlctrl.get(slot) + positions256::kSubType.get(slot);
  return {.kind = static_cast<Control256::Kind>(kind),
          .payload = static_cast<std::uint16_t>(positions256::kControlPayload.get(slot))};
}

/// Table 4-19.
namespace crd {

/// A third of the CRD field, and the two classes whose credits it can return.
struct Part {
  Field bits;
  std::size_t cache = 0;
  std::size_t mem = 0;
};

/// By the direction of the messages that the credits are for.
constexpr std::array<std::array<Part, 3>, 2> kParts{{
    {{{{"CRD[4:0]", 0, 5}, kCacheReq, kMemReqRsp},
      {{"CRD[9:5]", 5, 5}, kCacheData, kMemData},
      {{"CRD[14:10]", 10, 5}, kCacheRsp, kBackInvalidate}}},
    {{{{"CRD[4:0]", 0, 5}, kCacheReq, kBackInvalidate},
      {{"CRD[9:5]", 5, 5}, kCacheData, kMemData},
      {{"CRD[14:10]", 10, 5}, kCacheRsp, kMemReqRsp}}},
}};

/// A code is kMem or not, plus the first code of its direction, plus an index into kCounts.
inline constexpr unsigned kMem = 0x10;
constexpr std::array<unsigned, 2> kFirstCode{0x04, 0x09};
constexpr std::array<unsigned, 5> kCounts{1, 4, 8, 12, 16};

/// In CRD[4:0]: the flit holds nothing and may be dropped (§4.3.8.1).
inline constexpr unsigned kEmpty = 0x01;

inline std::uint16_t of(const Flit256& flit, Layout256 layout) {
  return load<std::uint16_t>(std::span{flit.bytes}.subspan(flit_bytes(layout).crd));
}
inline void set(Flit256& flit, Layout256 layout, std::uint16_t bits) {
  store(std::span{flit.bytes}.subspan(flit_bytes(layout).crd), bits);
}
constexpr bool says_empty(std::uint16_t bits) { return kParts[0][0].bits.get(bits) == kEmpty; }

}  // namespace crd
}  // namespace flitlab::wire
