// What the link layer does with each flit that arrives.

#include <algorithm>

#include "base/rules/cachemem.h"
#include "link/cachemem/link_layer.h"
#include "wire/crc16.h"
#include "wire/header68.h"

namespace flitlab::cachemem {

using Kind = wire::Control68::Kind;

[[gnu::always_inline]] inline void LinkLayer::handle_acks_and_credits(unsigned acks, std::uint32_t header) {
  using namespace wire::header68;  // NOLINT(google-build-using-namespace)
  check(buffer_.acknowledge(acks), rules::kAckOverrun);
  if (has_cache_credits(header)) [[unlikely]] {
    handle_shared_credits(header);
    return;
  }
  packer_.add_credits(wire::kMemReqRsp, credits_in(header >> mem_req_rsp_lsb(way_)));
  packer_.add_credits(wire::kMemData, credits_in(kDataCrd.get(header)));
}

[[gnu::always_inline]] inline void LinkLayer::handle_protocol(const wire::Payload& payload) {
  if (!unpacker_.expects_all_data()) {
    const std::uint32_t header = wire::header68::of(payload);
    handle_acks_and_credits(
        static_cast<unsigned>(wire::header68::kAk.get(header)) * wire::header68::kFlitsPerAk, header);
  }
  const Rule* broken = unpacker_.unpack(payload, received_);
  if (broken != nullptr) [[unlikely]] {
    violation_ = broken;
  }
  check(credit_return_.spend(unpacker_.ended()), rules::kCreditOverrun);
}

inline void LinkLayer::count_retryable_flit(Instant now) {
  eseq_ = eseq_ >= eseq_wrap_ ? 0 : eseq_ + 1;
  ++num_ack_;
  start_flush_timer(now);
}

void LinkLayer::handle_flit(const wire::Flit68& flit, Instant now) {
  prefetch<LinkLayer, 7 * kCacheLineBytes>(this);  // About as far as the end of the unpacker.
  received_.prefetch_spare();
  if (!steady_ || !crc_holds(flit)) [[unlikely]] {
    handle_any(flit, now);
    return;
  }
  if (unpacker_.expects_all_data() || wire::header68::kType.get(wire::header68::of(flit.payload)) == 0) {
    handle_protocol(flit.payload);
  } else if (wire::is_llcrd(flit.payload)) [[likely]] {
    const wire::Control68 llcrd = wire::decode_control68(flit.payload);
    handle_acks_and_credits(static_cast<unsigned>(wire::llcrd::kFullAck.get(llcrd.payload)), llcrd.credits);
  } else {
    handle_any(flit, now);
    return;
  }
  count_retryable_flit(now);
}

[[gnu::noinline]] void LinkLayer::handle_any(const wire::Flit68& flit, Instant now) {
  steady_ = false;
  const unsigned frames = std::exchange(frames_received_, 0);
  if (!crc_holds(flit)) {
    ++counters_.crc_errors;
    local_.handle_error();
    return;
  }
  heard_clean_flit_ = true;
  // In the shadow of an error nothing tells data from a header, which is why RETRY sequences are framed.
  const bool all_data = local_.normal() && unpacker_.expects_all_data();
  if (!all_data && wire::header68::kType.get(wire::header68::of(flit.payload)) != 0) {
    const wire::Control68 control = wire::decode_control68(flit.payload);
    if (!wire::static_bits_hold(flit.payload)) {
      check(!local_.normal(), rules::kStaticBits);
      local_.handle_error();
      return;
    }
    if (control.kind == Kind::kRetryFrame) frames_received_ = std::min(frames + 1, kRetryFrames);
    if (control.is_retry()) {
      handle_retry(control, frames == kRetryFrames);
      return;
    }
    if (!local_.normal()) return;
    handle_control(control);
  } else {
    if (!local_.normal()) return;
    check(init_received_, rules::kInitFirst);
    handle_protocol(flit.payload);
  }
  local_.handle_retryable_flit();
  count_retryable_flit(now);
}

void LinkLayer::handle_retrain() {
  steady_ = false;
  local_.handle_phy_reinit();
  remote_.reset();
  frames_sent_ = frames_received_ = 0;
}

void LinkLayer::handle_retry(const wire::Control68& control, bool framed) {
  check(!local_.normal() || !name(control.kind).empty(), rules::kControlType);
  if (!framed || local_.state() == LocalRetry::State::kAbort) return;
  const auto field = [&](const Field& which) { return static_cast<unsigned>(which.get(control.payload)); };
  if (control.kind == Kind::kRetryReq) {
    heard_.retry_req = control.payload;
    const RetryRequest request{field(wire::retry_req::kEseq), field(wire::retry_req::kNumRetry)};
    check(buffer_.holds(request.eseq), rules::kRetrySequence);
    if (buffer_.holds(request.eseq)) remote_ = request;
  } else if (control.kind == Kind::kRetryAck) {
    heard_.retry_ack = control.payload;
    if (field(wire::retry_ack::kViral) != 0) heard_viral_ = field(wire::retry_ack::kViralLdIdVector);
    check(local_.handle_ack(field(wire::retry_ack::kNumRetry), field(wire::retry_ack::kEmpty) != 0),
          rules::kUnexpectedRetryAck);
  }
}

void LinkLayer::handle_control(const wire::Control68& control) {
  check(init_received_ != (control.kind == Kind::kInitParam), rules::kInitFirst);
  if (control.kind == Kind::kLlcrd) {
    handle_acks_and_credits(static_cast<unsigned>(wire::llcrd::kFullAck.get(control.payload)),
                            control.credits);
  } else if (control.kind != Kind::kInitParam) {
    check(false, rules::kControlType);
  } else if (!init_received_) {
    init_received_ = true;
    heard_.init_param = control.payload;
    eseq_wrap_ = static_cast<unsigned>(wire::init_param::kLlrWrapValue.get(control.payload));
  }
}

[[gnu::noinline]] void LinkLayer::handle_shared_credits(std::uint32_t header) {
  for (const auto& [field, cache, mem, has_mem] : wire::header68::credit_fields(way_)) {
    const std::uint64_t bits = field.get(header);
    const bool is_mem = wire::header68::kCreditIsMem.get(bits) != 0;
    if (has_mem || !is_mem) packer_.add_credits(is_mem ? mem : cache, wire::header68::credits_in(bits));
  }
}

}  // namespace flitlab::cachemem
