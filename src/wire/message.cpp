#include "wire/message.h"

#include <algorithm>
#include <array>

#include "wire/message_fields.h"

namespace flitlab::wire {
namespace {

struct Opcode {
  unsigned value;
  std::string_view name;
};

constexpr std::array kH2dReqFields{h2d_req::kOpcode, h2d_req::kAddress, h2d_req::kUqid};
constexpr std::array kH2dRspFields{h2d_rsp::kOpcode, h2d_rsp::kRspData, h2d_rsp::kRspPre, h2d_rsp::kCqid};
constexpr std::array kH2dDataFields{h2d_data::kCqid, h2d_data::kChunkValid, h2d_data::kPoison,
                                    h2d_data::kGoErr};
constexpr std::array kM2sReqFields{m2s::kOpcode, m2s::kSnpType,     m2s::kMetaField, m2s::kMetaValue,
                                   m2s::kTag,    m2s_req::kAddress, m2s::kTc,        m2s::kLdId};
constexpr std::array kM2sRwdFields{m2s::kOpcode,     m2s::kSnpType, m2s::kMetaField,
                                   m2s::kMetaValue,  m2s::kTag,     m2s_rwd::kAddress,
                                   m2s_rwd::kPoison, m2s::kTc,      m2s::kLdId};
constexpr std::array kD2hReqFields{d2h_req::kOpcode, d2h_req::kCqid, d2h_req::kNt, d2h_req::kAddress};
constexpr std::array kD2hRspFields{d2h_rsp::kOpcode, d2h_rsp::kUqid};
constexpr std::array kD2hDataFields{d2h_data::kUqid, d2h_data::kChunkValid, d2h_data::kBogus,
                                    d2h_data::kPoison};
constexpr std::array kS2mNdrFields{s2m::kOpcode, s2m::kMetaField, s2m::kMetaValue,
                                   s2m::kTag,    s2m_ndr::kLdId,  s2m_ndr::kDevLoad};
constexpr std::array kS2mDrsFields{s2m::kOpcode,     s2m::kMetaField, s2m::kMetaValue,  s2m::kTag,
                                   s2m_drs::kPoison, s2m_drs::kLdId,  s2m_drs::kDevLoad};

constexpr auto kH2dReqOpcodes = std::to_array<Opcode>({{1, "SnpData"}, {2, "SnpInv"}, {3, "SnpCur"}});
constexpr auto kH2dRspOpcodes = std::to_array<Opcode>({
    {1, "WritePull"},
    {4, "GO"},
    {5, "GO_WritePull"},
    {6, "ExtCmp"},
    {8, "GO_WritePull_Drop"},
    {12, "Fast_GO"},
    {13, "Fast_GO_WritePull"},
    {15, "GO_ERR_WritePull"},
});
constexpr auto kM2sReqOpcodes = std::to_array<Opcode>({
    {m2s_req::kMemInv, "MemInv"},
    {m2s_req::kMemRd, "MemRd"},
    {m2s_req::kMemRdData, "MemRdData"},
    {m2s_req::kMemRdFwd, "MemRdFwd"},
    {m2s_req::kMemWrFwd, "MemWrFwd"},
    {m2s_req::kMemSpecRd, "MemSpecRd"},
    {m2s_req::kMemInvNt, "MemInvNT"},
});
constexpr auto kM2sRwdOpcodes =
    std::to_array<Opcode>({{m2s_rwd::kMemWr, "MemWr"}, {m2s_rwd::kMemWrPtl, "MemWrPtl"}});
constexpr auto kD2hReqOpcodes = std::to_array<Opcode>({
    {1, "RdCurr"},
    {2, "RdOwn"},
    {3, "RdShared"},
    {4, "RdAny"},
    {5, "RdOwnNoData"},
    {6, "ItoMWr"},
    {7, "MemWr"},
    {8, "CLFlush"},
    {9, "CleanEvict"},
    {10, "DirtyEvict"},
    {11, "CleanEvictNoData"},
    {12, "WOWrInv"},
    {13, "WOWrInvF"},
    {14, "WrInv"},
    {16, "CacheFlushed"},
});
constexpr auto kD2hRspOpcodes = std::to_array<Opcode>({
    {1, "RspSHitSE"},
    {4, "RspIHitI"},
    {5, "RspIHitSE"},
    {6, "RspVHitV"},
    {7, "RspSFwdM"},
    {15, "RspIFwdM"},
    {22, "RspVFwdV"},
});
constexpr auto kS2mNdrOpcodes =
    std::to_array<Opcode>({{s2m_ndr::kCmp, "Cmp"}, {s2m_ndr::kCmpS, "Cmp-S"}, {s2m_ndr::kCmpE, "Cmp-E"}});
constexpr auto kS2mDrsOpcodes =
    std::to_array<Opcode>({{s2m_drs::kMemData, "MemData"}, {s2m_drs::kMemDataNxm, "MemData-NXM"}});

struct ChannelRow {
  std::string_view name;
  std::span<const Field> fields;  // The opcode comes first.
  std::span<const Opcode> opcodes;
};

constexpr auto kChannels = std::to_array<ChannelRow>({
    {"H2D Req", kH2dReqFields, kH2dReqOpcodes},
    {"H2D Rsp", kH2dRspFields, kH2dRspOpcodes},
    {"H2D Data", kH2dDataFields, {}},
    {"M2S Req", kM2sReqFields, kM2sReqOpcodes},
    {"M2S RwD", kM2sRwdFields, kM2sRwdOpcodes},
    {"D2H Req", kD2hReqFields, kD2hReqOpcodes},
    {"D2H Rsp", kD2hRspFields, kD2hRspOpcodes},
    {"D2H Data", kD2hDataFields, {}},
    {"S2M NDR", kS2mNdrFields, kS2mNdrOpcodes},
    {"S2M DRS", kS2mDrsFields, kS2mDrsOpcodes},
});

}  // namespace

std::string_view name(Channel channel) { return kChannels[raw(channel)].name; }

std::span<const Field> layout(Channel channel) { return kChannels[raw(channel)].fields; }

std::string_view opcode_name(const Message& message) {
  const ChannelRow& row = kChannels[raw(message.channel)];
  const auto opcode = std::ranges::find(row.opcodes, message.get(row.fields.front()), &Opcode::value);
  return opcode == row.opcodes.end() ? std::string_view{} : opcode->name;
}

}  // namespace flitlab::wire
