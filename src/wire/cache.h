#pragma once

#include <cstdint>
#include <string>

#include "base/ids.h"
#include "wire/message.h"
#include "wire/message_fields.h"
#include "wire/slots256.h"

// The messages of CXL.cache (CXL 2.0 §3.2.4), and what CXL.mem adds for Type 2 devices (§3.3.3).

namespace flitlab::wire {

enum class D2hReq : std::uint8_t {
  kRdCurr = 1,
  kRdOwn = 2,
  kRdShared = 3,
  kRdAny = 4,
  kRdOwnNoData = 5,
  kItoMWr = 6,
  kMemWr = 7,
  kClFlush = 8,
  kCleanEvict = 9,
  kDirtyEvict = 10,
  kCleanEvictNoData = 11,
  kWoWrInvF = 13,
  kWrInv = 14,
};
enum class D2hRsp : std::uint8_t {
  kRspSHitSe = 1,
  kRspIHitI = 4,
  kRspIHitSe = 5,
  kRspVHitV = 6,
  kRspSFwdM = 7,
  kRspIFwdM = 15,
  kRspVFwdV = 22,
};
enum class Snoop : std::uint8_t { kData = 1, kInv = 2, kCur = 3 };
enum class H2dRsp : std::uint8_t {
  kWritePull = 1,
  kGo = 4,
  kGoWritePull = 5,
  kExtCmp = 6,
  kGoWritePullDrop = 8,
  kFastGoWritePull = 13,
  kGoErrWritePull = 15,
};
/// The state of a line in a cache, numbered as in a GO (Table 16).
enum class Mesi : std::uint8_t { kShared = 1, kExclusive = 2, kInvalid = 3, kError = 4, kModified = 6 };

/// CQIDs and UQIDs have 12 bits.
inline constexpr unsigned kQueueIds = 4096;
inline constexpr unsigned kCacheIds = 16;

/// The data of a line, and its poison.
struct Block {
  Line data{};
  bool poison = false;
};

constexpr bool is_writable(Mesi state) { return state == Mesi::kExclusive || state == Mesi::kModified; }
constexpr bool is_valid(Mesi state) { return state == Mesi::kShared || is_writable(state); }

/// The host answers it with data.
constexpr bool is_read(D2hReq opcode) { return opcode >= D2hReq::kRdCurr && opcode <= D2hReq::kRdAny; }
constexpr bool is_eviction(D2hReq opcode) {
  return opcode >= D2hReq::kCleanEvict && opcode <= D2hReq::kCleanEvictNoData;
}
/// It writes a whole line, and keeps no copy.
constexpr bool is_write(D2hReq opcode) {
  using enum D2hReq;
  return opcode == kItoMWr || opcode == kMemWr || opcode == kWoWrInvF || opcode == kWrInv;
}
/// Not WOWrInv, which writes part of a line, nor CacheFlushed.
constexpr bool is_modelled(D2hReq opcode) {
  return (opcode >= D2hReq::kRdCurr && opcode <= D2hReq::kCleanEvictNoData) || is_write(opcode);
}
constexpr bool forwards_data(D2hRsp opcode) { return opcode >= D2hRsp::kRspSFwdM; }
/// What a snoop response says of the copy. RspV* says nothing.
constexpr bool leaves_invalid(D2hRsp opcode) {
  return opcode == D2hRsp::kRspIHitI || opcode == D2hRsp::kRspIHitSe || opcode == D2hRsp::kRspIFwdM;
}
constexpr bool leaves_shared(D2hRsp opcode) {
  return opcode == D2hRsp::kRspSHitSe || opcode == D2hRsp::kRspSFwdM;
}

constexpr D2hReq request_opcode(const Message& m) { return static_cast<D2hReq>(m.get(d2h_req::kOpcode)); }
constexpr Snoop snoop_opcode(const Message& m) { return static_cast<Snoop>(m.get(h2d_req::kOpcode)); }
constexpr D2hRsp d2h_opcode(const Message& m) { return static_cast<D2hRsp>(m.get(d2h_rsp::kOpcode)); }
constexpr H2dRsp h2d_opcode(const Message& m) { return static_cast<H2dRsp>(m.get(h2d_rsp::kOpcode)); }
/// The state that an H2D response leaves the line in.
constexpr Mesi granted(const Message& response) {
  if (h2d_opcode(response) == H2dRsp::kGoErrWritePull) return Mesi::kError;
  return h2d_opcode(response) == H2dRsp::kGo ? static_cast<Mesi>(response.get(h2d_rsp::kRspData) & 0xFU)
                                             : Mesi::kInvalid;
}

/// Of a D2H or an H2D request.
constexpr Hpa cache_line(const Message& request) {
  return Hpa{request.get(request.channel == Channel::kD2hReq ? d2h_req::kAddress : h2d_req::kAddress) *
             kLineBytes};
}
constexpr unsigned cache_id(const Message& message) { return static_cast<unsigned>(message.get(kCacheId)); }
/// The CQID or the UQID, whichever the channel has.
unsigned queue_id(const Message& message);
/// Of H2D Data or D2H Data.
Block block_of(const Message& data);
/// "H2D Rsp GO with ID 7", for messages.
std::string describe_cache(const Message& message);

Message make_request(D2hReq opcode, Hpa line, unsigned cqid);
Message make_snoop(Snoop opcode, Hpa line, unsigned uqid);
Message make_snoop_response(D2hRsp opcode, unsigned uqid);
Message make_go(Mesi state, unsigned cqid);
Message make_response(H2dRsp opcode, unsigned cqid, unsigned uqid = 0);
Message make_h2d_data(const Block& block, unsigned cqid, bool error = false);
Message make_d2h_data(const Block& block, unsigned uqid, bool bogus = false);

/// Table 19.
bool answers(const Message& response, D2hReq request);
/// Table 22.
bool answers(D2hRsp response, Snoop snoop);
/// Nothing follows this response.
bool is_last(const Message& response, D2hReq request);

/// The SnpType of an M2S request (Table 33).
enum class SnpType : std::uint8_t { kNoOp = 0, kData = 1, kCur = 2, kInv = 3 };
/// With kMetaInvalid, what the host may keep of a line (Table 32).
inline constexpr unsigned kMetaAny = 2;
inline constexpr unsigned kMetaShared = 3;

}  // namespace flitlab::wire
