#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>

#include "base/bytes.h"
#include "base/field.h"
#include "wire/flit68.h"
#include "wire/message.h"

/// The first four bytes of a 68B CXL.cachemem flit, unless it is all data (CXL 2.0 §4.2.2).
namespace flitlab::wire::header68 {

inline constexpr Field kType{"type", 0, 1};  ///< 1: a control flit.
inline constexpr Field kAk{"ak", 2, 1};
inline constexpr Field kBe{"be", 3, 1};
inline constexpr Field kSz{"sz", 4, 1};  ///< 1: 64 bytes.
constexpr std::array<Field, 4> kSlot{Field{"slot0", 5, 3}, Field{"slot1", 8, 3}, Field{"slot2", 11, 3},
                                     Field{"slot3", 14, 3}};
inline constexpr Field kRspCrd{"rsp_crd", 20, 4};
inline constexpr Field kReqCrd{"req_crd", 24, 4};
inline constexpr Field kDataCrd{"data_crd", 28, 4};

inline constexpr unsigned kFlitsPerAk = 8;

inline std::uint32_t of(const Payload& payload) { return load<std::uint32_t>(payload); }

// The parts of a credit field (Table 49).
inline constexpr Field kCreditCount{"count", 0, 3};
inline constexpr Field kCreditIsMem{"mem", 3, 1};

constexpr std::array<std::uint8_t, 8> kCreditsByCount{0, 1, 2, 4, 8, 16, 32, 64};

constexpr unsigned credits_in(std::uint64_t credit_field) {
  return kCreditsByCount[kCreditCount.get(credit_field)];
}

/// The count that returns as many of `credits` as one field can.
constexpr unsigned credit_count(unsigned credits) {
  return std::min(static_cast<unsigned>(std::bit_width(credits)), static_cast<unsigned>(kCreditCount.max()));
}

/// Some field of `header` returns credits of CXL.cache.
constexpr bool has_cache_credits(std::uint32_t header) {
  constexpr std::uint32_t kEach = kRspCrd.of(1) | kReqCrd.of(1) | kDataCrd.of(1);
  const std::uint32_t not_mem = ~header >> kCreditIsMem.lsb & kEach;
  return (header & not_mem * kCreditCount.mask()) != 0;
}

/// Where the credits of M2S Req or S2M NDR go, for messages that travel in direction `way`.
constexpr unsigned mem_req_rsp_lsb(Direction way) {
  return way == Direction::kDown ? kReqCrd.lsb : kRspCrd.lsb;
}

/// A credit field, and the classes that share it.
struct CreditField {
  Field field;
  CreditClass cache{};
  CreditClass mem{};
  bool has_mem = false;  ///< CXL.mem has no requests going up and no responses going down.
};

/// The fields that return credits for messages that travel in direction `way`.
constexpr std::array<CreditField, 3> credit_fields(Direction way) {
  return {{{kReqCrd, kCacheReq, kMemReqRsp, way == Direction::kDown},
           {kRspCrd, kCacheRsp, kMemReqRsp, way == Direction::kUp},
           {kDataCrd, kCacheData, kMemData, true}}};
}

}  // namespace flitlab::wire::header68
