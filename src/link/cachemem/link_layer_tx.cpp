// What the link layer sends, and in which order.

#include <algorithm>

#include "link/cachemem/link_layer.h"
#include "wire/crc16.h"
#include "wire/header68.h"

namespace flitlab::cachemem {
namespace {

using wire::Control68;
using Kind = Control68::Kind;

}  // namespace

LinkLayer::LinkLayer(Direction way, const Settings& settings)
    : way_{way},
      ack_force_threshold_{settings.ack_force_threshold},
      flush_time_{settings.flush_clocks * kLinkLayerClock},
      buffer_{settings.llr_wrap_value + 1},
      credit_return_{opposite(way), settings.buffers},
      unpacker_{opposite(way), settings.multi_data_header},
      packer_{way, settings.multi_data_header},
      settings_{settings},
      local_{settings.retry} {}

/// Initialization and retry included.
[[gnu::noinline]] LinkLayer::Next LinkLayer::next_flit_of_any(Instant now) const {
  using enum LocalRetry::State;
  const LocalRetry::State state = local_.state();
  if (state == kPhyReinit || state == kAbort) return Next::kNothing;
  // Nothing comes between a header and its all-data flits (§4.2.5). Retry comes next (§4.2.8.5.3).
  if (buffer_.replaying_all_data()) return Next::kReplay;
  if (packer_.all_data_due()) return Next::kAllData;
  if (remote_ || state == kLlrReq) return Next::kRetrySequence;
  if (buffer_.replaying()) return Next::kReplay;
  if (!init_sent_) {
    if (!heard_clean_flit_) return Next::kIdle;
    if (!stalls_.init) return Next::kInit;
  } else if (const Next next = next_with_header(now, spoil_next_); init_received_ && next != Next::kNothing) {
    return next;
  }
  // TIMEOUT counts flits, so they must keep coming (§4.2.8.5.2).
  return state == kLocalIdle ? Next::kIdle : Next::kNothing;
}

std::string_view LinkLayer::waiting_for(std::size_t type) const {
  if (local_.state() == LocalRetry::State::kAbort) return "a link layer that has given up";
  if (!local_.normal()) return "a retry to end";
  if (!initialized()) return "link layer initialization";
  if (packer_.credits(type) == 0) return "credits";
  return has_room_for_messages() ? "its turn on the link" : "acknowledgements to free the retry buffer";
}

[[gnu::always_inline]] inline std::uint32_t LinkLayer::take_acks_and_credits(Instant now) {
  const auto ak = static_cast<unsigned>(num_ack_ >= wire::header68::kFlitsPerAk);
  num_ack_ -= ak * wire::header68::kFlitsPerAk;
  const std::uint32_t bits = take_credits() | wire::header68::kAk.of(ak);
  // A flit that returns nothing leaves the timer to run. If anything is owed, it runs already.
  flush_at_ = select(bits != 0, kNever, flush_at_);
  start_flush_timer(now);
  return bits;
}

[[gnu::always_inline]] inline Control68 LinkLayer::take_llcrd(Instant now) {
  const auto acks = static_cast<unsigned>(std::min<std::uint64_t>(num_ack_, wire::llcrd::kFullAck.max()));
  num_ack_ -= acks;
  const Control68 llcrd{.kind = Kind::kLlcrd, .payload = acks, .credits = take_credits()};
  flush_at_ = kNever;
  start_flush_timer(now);
  return llcrd;
}

[[gnu::always_inline]] inline void LinkLayer::write_traffic(Next next, Instant now, wire::Flit68& flit) {
  if (next == Next::kAllData) {
    packer_.pack_all_data(flit.payload);
    ++counters_.all_data_flits;
  } else if (next == Next::kProtocol) {
    packer_.pack_protocol(take_acks_and_credits(now), flit.payload);
    ++counters_.protocol_flits;
  } else {
    flit.payload = encode(take_llcrd(now));
    ++counters_.llcrd_flits;
  }
  seal(flit);
  buffer_.log(flit, next == Next::kAllData);
}

bool LinkLayer::poll_flit(Instant now, wire::Flit68& flit) {
  if (!steady_) [[unlikely]] {
    return write_any(now, flit);
  }
  packer_.prefetch();
  buffer_.prefetch();
  const Next next = next_flit(now);
  if (next == Next::kNothing) [[unlikely]] {
    return false;
  }
  write_traffic(next, now, flit);
  return true;
}

[[gnu::noinline]] bool LinkLayer::write_any(Instant now, wire::Flit68& flit) {
  const Next next = next_flit_of_any(now);
  if (next == Next::kNothing) return false;
  const bool settled = next <= Next::kLlcrd && local_.at_rest() && !remote_ && !buffer_.replaying() &&
                       frames_received_ == 0 && initialized() && !heard_viral_;
  local_.handle_flit_sent();
  next <= Next::kLlcrd ? write_traffic(next, now, flit) : write_init_or_retry(next, flit);
  if (std::exchange(spoil_next_, false)) flit.crc[0] ^= 1U;
  steady_ = settled;
  return true;
}

void LinkLayer::write_init_or_retry(Next next, wire::Flit68& flit) {
  if (next == Next::kReplay) {
    flit = buffer_.replay();
  } else if (next == Next::kInit) {
    flit.payload = encode(
        Control68{.kind = Kind::kInitParam,
                  .payload = wire::init_param::kInterconnectVersion.of(settings_.interconnect_version) |
                             wire::init_param::kLlrWrapValue.of(settings_.llr_wrap_value)});
    seal(flit);
    buffer_.log(flit, /*all_data=*/false);
    init_sent_ = true;
  } else {
    flit.payload =
        encode(next == Next::kIdle ? Control68{.kind = Kind::kRetryIdle} : next_of_retry_sequence());
    seal(flit);
  }
}

Control68 LinkLayer::next_of_retry_sequence() {
  if (frames_sent_++ < kRetryFrames) return {.kind = Kind::kRetryFrame};
  frames_sent_ = 0;
  if (const RemoteRetry request = std::exchange(remote_, std::nullopt)) return retry_ack(*request);
  using namespace wire::retry_req;  // NOLINT(google-build-using-namespace)
  const Control68 request{.kind = Kind::kRetryReq,
                          .payload = kEseq.of(eseq_) | kNumRetry.of(local_.num_retry()) |
                                     kNumPhyReinit.of(local_.num_phy_reinit())};
  local_.handle_request_sent();
  return request;
}

/// The replay starts here, not when the request came: all-data flits that were under way had to end first.
Control68 LinkLayer::retry_ack(RetryRequest request) {
  buffer_.rewind(request.eseq);
  if (buffer_.replaying()) ++counters_.replays;
  using namespace wire::retry_ack;  // NOLINT(google-build-using-namespace)
  return {.kind = Kind::kRetryAck,
          .payload = kEmpty.of(buffer_.replaying() ? 0 : 1) | kNumRetry.of(request.num_retry) |
                     kViral.of(viral_ ? 1 : 0) | kViralLdIdVector.of<std::uint64_t>(viral_.value_or(0)) |
                     kWrPtr.of(buffer_.wr_ptr()) | kEseq.of(request.eseq) |
                     kNumFreeBuf.of(buffer_.num_free_buf())};
}

}  // namespace flitlab::cachemem
