#include "wire/control68.h"

#include <algorithm>
#include <array>

#include "base/ids.h"
#include "wire/header68.h"
#include "wire/slots68.h"

namespace flitlab::wire {
namespace {

using Kind = Control68::Kind;

// In slot 0.
constexpr Field kKind{"kind", 32, 8};
constexpr Field kStatic{"static", 40, 24};
constexpr Field kPayload{"payload", 64, 64};

constexpr Field kLlctrl{"llctrl", 0, 4};
/// The bit of Full_Ack that travels as the header's Ak.
constexpr Field kAkOfFullAck{"ak", 3, 1};
constexpr std::uint32_t kCreditBits =
    header68::kRspCrd.mask() | header68::kReqCrd.mask() | header68::kDataCrd.mask();

constexpr std::array kLlcrdFields{llcrd::kFullAck};
constexpr std::array kRetryReqFields{retry_req::kEseq, retry_req::kNumRetry, retry_req::kNumPhyReinit};
constexpr std::array kRetryAckFields{retry_ack::kEmpty,          retry_ack::kViral, retry_ack::kNumRetry,
                                     retry_ack::kWrPtr,          retry_ack::kEseq,  retry_ack::kNumFreeBuf,
                                     retry_ack::kViralLdIdVector};
constexpr std::array kInitParamFields{init_param::kInterconnectVersion, init_param::kLlrWrapValue};

struct Row {
  Kind kind{};
  std::string_view name;
  std::span<const Field> fields;
};

constexpr auto kKinds = std::to_array<Row>({
    {Kind::kLlcrd, "LLCRD", kLlcrdFields},
    {Kind::kRetryIdle, "RETRY.Idle", {}},
    {Kind::kRetryReq, "RETRY.Req", kRetryReqFields},
    {Kind::kRetryAck, "RETRY.Ack", kRetryAckFields},
    {Kind::kRetryFrame, "RETRY.Frame", {}},
    {Kind::kInitParam, "INIT.Param", kInitParamFields},
});

Row row_of(Kind kind) {
  const auto* row = std::ranges::find(kKinds, kind, &Row::kind);
  return row == kKinds.end() ? Row{} : *row;
}

}  // namespace

bool Control68::is_retry() const { return kLlctrl.get(raw(kind)) == kLlctrl.get(raw(Kind::kRetryIdle)); }

std::string_view name(Kind kind) { return row_of(kind).name; }

std::span<const Field> layout(Kind kind) { return row_of(kind).fields; }

Payload encode(const Control68& control) {
  std::uint32_t header = header68::kType.of(1);
  std::uint64_t payload = control.payload;
  if (control.kind == Kind::kLlcrd) {
    header |= control.credits | header68::kAk.of(kAkOfFullAck.get(payload));
    kAkOfFullAck.set(payload, 0);
  }
  Payload flit{};
  store_slot(flit, 0, header | kKind.of<Uint128>(raw(control.kind)) | kPayload.of<Uint128>(payload));
  return flit;
}

bool static_bits_hold(const Payload& payload) { return kStatic.get(load_slot(payload, 0)) == 0; }

bool is_llcrd(const Payload& payload) {
  return kKind.get(load_slot(payload, 0)) == raw(Kind::kLlcrd) && static_bits_hold(payload);
}

Control68 decode_control68(const Payload& payload) {
  const Uint128 slot = load_slot(payload, 0);
  Control68 control{.kind = static_cast<Kind>(kKind.get(slot)), .payload = kPayload.get(slot)};
  if (control.kind == Kind::kLlcrd) {
    kAkOfFullAck.set(control.payload, header68::kAk.get(slot));
    control.credits = header68::of(payload) & kCreditBits;
  }
  return control;
}

}  // namespace flitlab::wire
