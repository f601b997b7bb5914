#include "wire/cache.h"

#include <fmt/core.h>

namespace flitlab::wire {
namespace {

constexpr Uint128 put(const Field& field, std::uint64_t value) { return field.of<Uint128>(value); }
constexpr Uint128 flag(const Field& field, bool set) { return put(field, set ? 1 : 0); }

Message make(Channel channel, Uint128 fields, const Line& data = {}) {
  return {.header = put(kValid, 1) | fields, .channel = channel, .data = data};
}

const Field& id_field(Channel channel) {
  switch (channel) {
    case Channel::kH2dReq: return h2d_req::kUqid;
    case Channel::kH2dRsp: return h2d_rsp::kCqid;
    case Channel::kH2dData: return h2d_data::kCqid;
    case Channel::kD2hReq: return d2h_req::kCqid;
    case Channel::kD2hRsp: return d2h_rsp::kUqid;
    default: return d2h_data::kUqid;
  }
}

bool may_grant(Mesi state, D2hReq request) {
  using enum D2hReq;
  const bool cacheable_read = is_read(request) && request != kRdCurr;
  const bool plain = cacheable_read || request == kClFlush || request == kWrInv;
  switch (state) {
    case Mesi::kError: return plain || request == kRdOwnNoData;
    case Mesi::kInvalid: return plain || request == kCleanEvictNoData;
    case Mesi::kShared: return request == kRdShared || request == kRdAny;
    case Mesi::kExclusive: return request == kRdOwn || request == kRdAny || request == kRdOwnNoData;
    case Mesi::kModified: return request == kRdOwn || request == kRdAny;
  }
  return false;
}

}  // namespace

unsigned queue_id(const Message& message) {
  return static_cast<unsigned>(message.get(id_field(message.channel)));
}

Block block_of(const Message& data) {
  return {data.data,
          data.get(data.channel == Channel::kH2dData ? h2d_data::kPoison : d2h_data::kPoison) != 0};
}

std::string describe_cache(const Message& message) {
  const std::string_view opcode = opcode_name(message);
  return fmt::format("{}{}{} with ID {}", name(message.channel), opcode.empty() ? "" : " ", opcode,
                     queue_id(message));
}

Message make_request(D2hReq opcode, Hpa line, unsigned cqid) {
  return make(Channel::kD2hReq, put(d2h_req::kOpcode, raw(opcode)) | put(d2h_req::kCqid, cqid) |
                                    put(d2h_req::kAddress, raw(line) / kLineBytes));
}

Message make_snoop(Snoop opcode, Hpa line, unsigned uqid) {
  return make(Channel::kH2dReq, put(h2d_req::kOpcode, raw(opcode)) | put(h2d_req::kUqid, uqid) |
                                    put(h2d_req::kAddress, raw(line) / kLineBytes));
}

Message make_snoop_response(D2hRsp opcode, unsigned uqid) {
  return make(Channel::kD2hRsp, put(d2h_rsp::kOpcode, raw(opcode)) | put(d2h_rsp::kUqid, uqid));
}

Message make_go(Mesi state, unsigned cqid) { return make_response(H2dRsp::kGo, cqid, raw(state)); }

Message make_response(H2dRsp opcode, unsigned cqid, unsigned uqid) {
  return make(Channel::kH2dRsp,
              put(h2d_rsp::kOpcode, raw(opcode)) | put(h2d_rsp::kCqid, cqid) | put(h2d_rsp::kRspData, uqid));
}

Message make_h2d_data(const Block& block, unsigned cqid, bool error) {
  return make(
      Channel::kH2dData,
      put(h2d_data::kCqid, cqid) | flag(h2d_data::kPoison, block.poison) | flag(h2d_data::kGoErr, error),
      block.data);
}

Message make_d2h_data(const Block& block, unsigned uqid, bool bogus) {
  return make(
      Channel::kD2hData,
      put(d2h_data::kUqid, uqid) | flag(d2h_data::kPoison, block.poison) | flag(d2h_data::kBogus, bogus),
      block.data);
}

bool answers(const Message& response, D2hReq request) {
  using enum D2hReq;
  const bool posted = request == kItoMWr || request == kMemWr || request == kDirtyEvict;
  switch (h2d_opcode(response)) {
    case H2dRsp::kGo: return may_grant(granted(response), request);
    case H2dRsp::kWritePull: return request == kWrInv;
    case H2dRsp::kGoWritePull: return posted || request == kCleanEvict;
    case H2dRsp::kGoWritePullDrop: return request == kCleanEvict;
    case H2dRsp::kGoErrWritePull: return posted || request == kWoWrInvF;
    case H2dRsp::kFastGoWritePull:
    case H2dRsp::kExtCmp: return request == kWoWrInvF;
  }
  return false;
}

bool answers(D2hRsp response, Snoop snoop) {
  switch (response) {
    case D2hRsp::kRspIHitI:
    case D2hRsp::kRspIFwdM: return true;
    case D2hRsp::kRspIHitSe: return snoop == Snoop::kInv;
    case D2hRsp::kRspSHitSe:
    case D2hRsp::kRspSFwdM: return snoop != Snoop::kInv;
    case D2hRsp::kRspVHitV:
    case D2hRsp::kRspVFwdV: return snoop == Snoop::kCur;
  }
  return false;
}

bool is_last(const Message& response, D2hReq request) {
  const H2dRsp opcode = h2d_opcode(response);
  return request == D2hReq::kWoWrInvF ? opcode == H2dRsp::kExtCmp : opcode != H2dRsp::kWritePull;
}

}  // namespace flitlab::wire
