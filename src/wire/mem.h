#pragma once

#include <array>
#include <cstdint>

#include "base/ids.h"
#include "wire/message.h"
#include "wire/message_fields.h"

// The CXL.mem flows of host-only coherent memory (CXL 2.0 §3.6), which use no snoops.

namespace flitlab::wire {

/// The line that an M2S Req or RwD names.
constexpr Hpa line_address(const Message& request) {
  static_assert(m2s_req::kAddress.lsb == m2s_rwd::kAddress.lsb);
  const unsigned half_line_bits = request.channel == Channel::kM2sReq ? 1 : 0;
  return Hpa{(request.get(m2s_req::kAddress) >> half_line_bits & m2s_rwd::kAddress.max()) * kLineBytes};
}

constexpr void set_line_address(Message& request, Hpa line) {
  request.channel == Channel::kM2sReq ? request.set(m2s_req::kAddress, raw(line) >> 5U)
                                      : request.set(m2s_rwd::kAddress, raw(line) >> 6U);
}

constexpr const Field& s2m_ld_id(const Message& response) {
  return response.channel == Channel::kS2mDrs ? s2m_drs::kLdId : s2m_ndr::kLdId;
}

constexpr bool is_nxm(const Message& response) {
  return response.channel == Channel::kS2mDrs && response.get(s2m::kOpcode) == s2m_drs::kMemDataNxm;
}

constexpr Uint128 m2s_header(unsigned opcode, std::uint16_t tag, unsigned meta_field = kMetaFieldNoOp) {
  return kValid.of(1) | m2s::kOpcode.of(opcode) | m2s::kMetaField.of(meta_field) | m2s::kTag.of(tag);
}

[[gnu::always_inline]] inline Message message_of(Channel channel, Uint128 header, const Line& data = {}) {
  Message message;
  message.begin(channel, header);
  message.data = data;
  return message;
}

[[gnu::always_inline]] inline Message mem_rd(Hpa address, std::uint16_t tag) {
  return message_of(Channel::kM2sReq,
                    m2s_header(m2s_req::kMemRd, tag) | m2s_req::kAddress.of<Uint128>(raw(address) >> 5U));
}

/// A write always has a MetaValue (Table 315): here Invalid.
[[gnu::always_inline]] inline Message mem_wr(Hpa address, std::uint16_t tag, const Line& data) {
  return message_of(
      Channel::kM2sRwd,
      m2s_header(m2s_rwd::kMemWr, tag, kMeta0State) | m2s_rwd::kAddress.of<Uint128>(raw(address) >> 6U),
      data);
}

constexpr std::uint32_t s2m_header(unsigned opcode, const Message& request) {
  return kValid.of(1) | s2m::kOpcode.of(opcode) | s2m::kMetaField.of(kMetaFieldNoOp) |
         s2m::kTag.of(request.get(m2s::kTag));
}

/// The Cmp that answers `request`.
[[gnu::always_inline]] inline Message cmp(const Message& request) {
  return message_of(Channel::kS2mNdr,
                    s2m_header(s2m_ndr::kCmp, request) | s2m_ndr::kLdId.of(request.get(m2s::kLdId)));
}

/// The MemData that answers `request`.
[[gnu::always_inline]] inline Message mem_data(const Message& request, const Line& data, bool poison) {
  return message_of(Channel::kS2mDrs,
                    s2m_header(s2m_drs::kMemData, request) | s2m_drs::kPoison.of(poison ? 1 : 0) |
                        s2m_drs::kLdId.of(request.get(m2s::kLdId)),
                    data);
}

/// What a Type 3 device owes for a request.
enum class Answer : std::uint8_t { kData, kCompletion, kNothing, kUnsupported };

/// By channel and opcode.
inline constexpr auto kAnswers = [] {
  std::array<std::array<Answer, m2s::kOpcode.max() + 1>, 2 * kCreditClasses> answers{};
  for (auto& row : answers) row.fill(Answer::kUnsupported);
  auto& req = answers[raw(Channel::kM2sReq)];
  req[m2s_req::kMemRd] = req[m2s_req::kMemRdData] = Answer::kData;
  req[m2s_req::kMemInv] = req[m2s_req::kMemInvNt] = Answer::kCompletion;
  req[m2s_req::kMemSpecRd] = Answer::kNothing;
  auto& rwd = answers[raw(Channel::kM2sRwd)];
  rwd[m2s_rwd::kMemWr] = rwd[m2s_rwd::kMemWrPtl] = Answer::kCompletion;
  return answers;
}();

constexpr Answer answer_to(const Message& request) {
  return kAnswers[raw(request.channel)][request.get(m2s::kOpcode)];
}

/// How a component marks the data of a read that nothing claims (CXL 3.1 Table 8-27).
struct DecodeError {
  bool poison = false;
  bool nxm = false;
};

/// The answer to a request that no HDM decoder claims: a write is dropped, and a read gets all ones.
inline Message unclaimed(const Message& request, DecodeError marks) {
  if (answer_to(request) != Answer::kData) return cmp(request);
  Line ones;
  ones.fill(0xFF);
  Message response = mem_data(request, ones, marks.poison);
  if (marks.nxm) response.set(s2m::kOpcode, s2m_drs::kMemDataNxm);
  return response;
}

}  // namespace flitlab::wire
