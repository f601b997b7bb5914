// What the link layer sends, and in which order.

#include <algorithm>

#include "link/cachemem/link_layer.h"
#include "wire/crc16.h"
#include "wire/header68.h"

namespace flitlab::cachemem {
namespace {

using wire::Control68;
using Kind = Control68::Kind;

/// The last free entry is never used, and the one before it only by a flit that acknowledges (§4.2.8.1).
constexpr unsigned kReservedEntries = 2;

}  // namespace

LinkLayer::LinkLayer(Direction way, const Settings& settings)
    : way_{way},
      settings_{settings},
      flush_time_{settings.flush_clocks * kLinkLayerClock},
      packer_{way, settings.multi_data_header},
      buffer_{settings.llr_wrap_value + 1},
      unpacker_{opposite(way), settings.multi_data_header},
      credit_return_{opposite(way), settings.buffers},
      local_{settings.retry} {}

LinkLayer::Next LinkLayer::next_flit(Instant now) const {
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
  } else if (init_received_) {
    if (packer_.has_flit() && has_room_for_messages()) return Next::kProtocol;
    if (llcrd_due(now)) return Next::kLlcrd;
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

bool LinkLayer::has_room_for_messages() const {
  return buffer_.num_free_buf() > kReservedEntries + Packer::kMaxAllDataRun;
}

bool LinkLayer::llcrd_due(Instant now) const {
  const bool forced = spoil_next_ || num_ack_ >= settings_.ack_force_threshold ||
                      (now >= flush_at_ && (num_ack_ > 1 || owes_credits()));
  return forced && buffer_.num_free_buf() >= kReservedEntries + (num_ack_ == 0 ? 1 : 0);
}

void LinkLayer::poll_flit(Instant now, wire::Flit68& flit) {
  write_flit(now, flit);
  if (spoil_next_) [[unlikely]] {
    spoil_next_ = false;
    flit.crc[0] ^= 1U;
  }
}

void LinkLayer::write_flit(Instant now, wire::Flit68& flit) {
  const Next next = next_flit(now);
  local_.handle_flit_sent();
  switch (next) {
    case Next::kNothing: ensure(false, "a flit is polled only when there is one"); return;
    case Next::kReplay: flit = buffer_.replay(); return;
    case Next::kAllData:
      packer_.pack(0, flit.payload);
      ++counters_.all_data_flits;
      break;
    case Next::kProtocol:
      packer_.pack(take_acks_and_credits(now), flit.payload);
      ++counters_.protocol_flits;
      break;
    case Next::kLlcrd:
      flit.payload = encode(take_llcrd(now));
      ++counters_.llcrd_flits;
      break;
    case Next::kInit:
      flit.payload = encode(
          Control68{.kind = Kind::kInitParam,
                    .payload = wire::init_param::kInterconnectVersion.of(settings_.interconnect_version) |
                               wire::init_param::kLlrWrapValue.of(settings_.llr_wrap_value)});
      init_sent_ = true;
      break;
    case Next::kRetrySequence: flit.payload = encode(next_of_retry_sequence()); break;
    case Next::kIdle: flit.payload = encode(Control68{.kind = Kind::kRetryIdle}); break;
  }
  seal(flit);
  if (next != Next::kRetrySequence && next != Next::kIdle) buffer_.log(flit, next == Next::kAllData);
}

void LinkLayer::restart_flush_timer(Instant now) {
  flush_at_ = kNever;
  start_flush_timer(now);
}

std::uint32_t LinkLayer::take_acks_and_credits(Instant now) {
  std::uint32_t bits = take_credits();
  if (num_ack_ >= wire::header68::kFlitsPerAk) {
    num_ack_ -= wire::header68::kFlitsPerAk;
    bits |= wire::header68::kAk.of(1);
  }
  if (bits != 0) restart_flush_timer(now);
  return bits;
}

Control68 LinkLayer::take_llcrd(Instant now) {
  const auto acks = static_cast<unsigned>(std::min<std::uint64_t>(num_ack_, wire::llcrd::kFullAck.max()));
  num_ack_ -= acks;
  const Control68 llcrd{.kind = Kind::kLlcrd, .payload = acks, .credits = take_credits()};
  restart_flush_timer(now);
  return llcrd;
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
