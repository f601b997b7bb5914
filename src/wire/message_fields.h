#pragma once

#include <cstdint>

#include "base/field.h"

// The headers of CXL.cache and CXL.mem messages in 68B flits (CXL 2.0 §3.2.3, §3.3 and the figures of
// §4.2.3). An address field holds the upper bits of a 52-bit address.

namespace flitlab::wire {

inline constexpr Field kValid{"valid", 0, 1};
inline constexpr unsigned kAddressBits = 52;

/// What Req and RwD share.
namespace m2s {
inline constexpr Field kOpcode{"opcode", 1, 4};
inline constexpr Field kSnpType{"snp_type", 5, 3};
inline constexpr Field kMetaField{"meta_field", 8, 2};
inline constexpr Field kMetaValue{"meta_value", 10, 2};
inline constexpr Field kTag{"tag", 12, 16};
inline constexpr Field kTc{"tc", 75, 2};
inline constexpr Field kLdId{"ld_id", 77, 4};
}  // namespace m2s

namespace m2s_req {
inline constexpr Field kAddress{"address", 28, 47};
enum Opcode : std::uint8_t {
  kMemInv = 0,
  kMemRd = 1,
  kMemRdData = 2,
  kMemRdFwd = 3,
  kMemWrFwd = 4,
  kMemSpecRd = 8,
  kMemInvNt = 9,
};
}  // namespace m2s_req

namespace m2s_rwd {
inline constexpr Field kAddress{"address", 28, 46};
inline constexpr Field kPoison{"poison", 74, 1};
enum Opcode : std::uint8_t { kMemWr = 1, kMemWrPtl = 2 };
}  // namespace m2s_rwd

/// What NDR and DRS share.
namespace s2m {
inline constexpr Field kOpcode{"opcode", 1, 3};
inline constexpr Field kMetaField{"meta_field", 4, 2};
inline constexpr Field kMetaValue{"meta_value", 6, 2};
inline constexpr Field kTag{"tag", 8, 16};
}  // namespace s2m

namespace s2m_ndr {
inline constexpr Field kLdId{"ld_id", 24, 4};
inline constexpr Field kDevLoad{"dev_load", 28, 2};
enum Opcode : std::uint8_t { kCmp = 0, kCmpS = 1, kCmpE = 2 };
}  // namespace s2m_ndr

namespace s2m_drs {
inline constexpr Field kPoison{"poison", 24, 1};
inline constexpr Field kLdId{"ld_id", 25, 4};
inline constexpr Field kDevLoad{"dev_load", 29, 2};
enum Opcode : std::uint8_t { kMemData = 0, kMemDataNxm = 1 };
}  // namespace s2m_drs

/// The MetaField that leaves metadata alone.
inline constexpr unsigned kMetaFieldNoOp = 3;
/// Together: the host keeps no copy of the line.
inline constexpr unsigned kMeta0State = 0;
inline constexpr unsigned kMetaInvalid = 0;

namespace d2h_req {
inline constexpr Field kOpcode{"opcode", 1, 5};
inline constexpr Field kCqid{"cqid", 6, 12};
inline constexpr Field kNt{"nt", 18, 1};
inline constexpr Field kAddress{"address", 26, 46};
}  // namespace d2h_req

namespace d2h_rsp {
inline constexpr Field kOpcode{"opcode", 1, 5};
inline constexpr Field kUqid{"uqid", 6, 12};
}  // namespace d2h_rsp

namespace d2h_data {
inline constexpr Field kUqid{"uqid", 1, 12};
inline constexpr Field kChunkValid{"chunk_valid", 13, 1};
inline constexpr Field kBogus{"bogus", 14, 1};
inline constexpr Field kPoison{"poison", 15, 1};
}  // namespace d2h_data

namespace h2d_req {
inline constexpr Field kOpcode{"opcode", 1, 3};
inline constexpr Field kAddress{"address", 4, 46};
inline constexpr Field kUqid{"uqid", 50, 12};
}  // namespace h2d_req

namespace h2d_rsp {
inline constexpr Field kOpcode{"opcode", 1, 4};
inline constexpr Field kRspData{"rsp_data", 5, 12};
inline constexpr Field kRspPre{"rsp_pre", 17, 2};
inline constexpr Field kCqid{"cqid", 19, 12};
}  // namespace h2d_rsp

namespace h2d_data {
inline constexpr Field kCqid{"cqid", 1, 12};
inline constexpr Field kChunkValid{"chunk_valid", 13, 1};
inline constexpr Field kPoison{"poison", 14, 1};
inline constexpr Field kGoErr{"go_err", 15, 1};
}  // namespace h2d_data

}  // namespace flitlab::wire
