#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "base/field.h"

// Where things lie in a 256B CXL.cachemem flit.
//
// EVERYTHING IN THIS FILE IS FLITLAB'S CONVENTION. CXL 3.1 gives these positions only in Figures 4-41 to
// 4-74, which were not available. The sizes are the standard's (§3.2.3, §3.3, §4.3.2, §4.3.6).

namespace flitlab::wire::positions256 {

inline constexpr std::size_t kSlots = 15;

/// A slot's bytes in the flit. Those beyond `bytes` go on at `rest`.
struct SlotBytes {
  std::uint8_t at = 0;
  std::uint8_t bytes = 16;
  std::uint8_t rest = 0;
};

struct FlitBytes {
  std::array<SlotBytes, kSlots> slots;
  std::uint8_t crd = 0;  ///< Two bytes, the low one first.
};

// clang-format off
/// By Layout256.
constexpr std::array<FlitBytes, 2> kFlits{{
    {{{{2, 14}, {16}, {32}, {48}, {64}, {80}, {96}, {112},
       {128}, {144}, {160}, {176}, {192}, {208}, {224}}}, 240},
    {{{{2, 14}, {16}, {32}, {48}, {64}, {80}, {96}, {112, 10, 128},
       {134, 12}, {146}, {162}, {178}, {194}, {210}, {226}}}, 242},
}};
// clang-format on

/// Messages follow this field without gaps, in the order in which Table 4-14 lists them.
inline constexpr Field kSlotFmt{"SlotFmt", 0, 4};

// H8 and HS8.
inline constexpr Field kLlctrl{"LLCTRL", 4, 4};
inline constexpr Field kSubType{"SubType", 8, 4};
inline constexpr Field kControlPayload{"Payload[15:0]", 16, 16};

/// A header has its 68B fields in their 68B order, closed up over the bits that it lacks. Then come TRP or
/// BEP, then CacheID or CKID, then the reserved bits.
struct Header {
  std::uint8_t fields_68;  ///< The bits of a 68B header up to the end of its last field.
  std::uint8_t cut_at;     ///< Address[5], ChunkValid, or reserved bits between fields.
  std::uint8_t cut_bits;
  bool trailer;
  std::uint8_t id_bits;
  std::uint8_t bits;  ///< In all.
};

/// By direction, then by CreditClass with back-invalidation last.
inline constexpr std::array<std::array<Header, 6>, 2> kHeaders{{
    {{
        {62, 0, 0, false, 4, 72},     // H2D Req
        {31, 0, 0, false, 4, 40},     // H2D Rsp
        {16, 13, 1, false, 4, 28},    // H2D DH
        {81, 28, 1, false, 13, 100},  // M2S Req
        {81, 0, 0, true, 13, 104},    // M2S RwD
        {31, 0, 0, false, 0, 40},     // M2S BIRsp
    }},
    {{
        {72, 19, 7, false, 4, 76},  // D2H Req
        {18, 0, 0, false, 0, 24},   // D2H Rsp
        {16, 13, 1, true, 0, 24},   // D2H DH
        {30, 0, 0, false, 0, 40},   // S2M NDR
        {31, 0, 0, true, 0, 40},    // S2M DRS
        {75, 0, 0, false, 0, 84},   // S2M BISnp
    }},
}};

/// BISnp and BIRsp, which have no 68B form. Valid is bit 0.
namespace bi {
inline constexpr Field kOpcode{"opcode", 1, 4};
inline constexpr Field kBiId{"bi_id", 5, 12};
inline constexpr Field kBiTag{"bi_tag", 17, 12};
inline constexpr Field kAddress{"address", 29, 46};  ///< Of a BISnp.
inline constexpr Field kLowAddr{"low_addr", 29, 2};  ///< Of a BIRsp.
}  // namespace bi

}  // namespace flitlab::wire::positions256
