#include "link/io/shared_credits.h"

#include <algorithm>
#include <utility>

#include "base/ids.h"

namespace flitlab::io {
namespace {

using wire::FcType;
using Amount = wire::FlowControlDllp::Amount;

constexpr unsigned kBlock = 4;
constexpr unsigned kHeaderBits = 8;
constexpr unsigned kDataBits = 12;
constexpr std::size_t kPosted = raw(FcType::kPosted);
constexpr std::size_t kNonPosted = raw(FcType::kNonPosted);
constexpr std::size_t kCompletion = raw(FcType::kCompletion);

constexpr unsigned whole_blocks(unsigned credits) { return credits / kBlock * kBlock; }

constexpr unsigned kUnscaledHeaders = 127;

/// More headers than that are counted in fours (§3.4.2).
unsigned header_shift(Credits buffer) { return buffer.headers > kUnscaledHeaders ? 2 : 0; }

/// Data gets a block more, as in Table 2-50: up to three freed credits wait for the rest of theirs.
Credits in_blocks(Credits buffer) {
  return {.headers =
              whole_blocks(std::min(buffer.headers + kBlock - 1, kUnscaledHeaders << header_shift(buffer))),
          .data = buffer.data == 0 ? 0 : whole_blocks(std::min(buffer.data + 2 * kBlock - 1, 2047U))};
}

/// Scale 0 says that the buffer is infinite.
Amount amount(unsigned initial, unsigned value, unsigned shift = 0) {
  return {.scale = initial == 0 ? 0U : 1U + shift / 2, .value = value >> shift};
}

}  // namespace

SharedBuffers::SharedBuffers(const Config& config) {
  for (std::size_t i = 0; i < initial_.size(); ++i) {
    initial_[i] = in_blocks(config.buffers[i]);
    granted_[i] = allocated_[i] = CreditPool{{kHeaderBits + header_shift(initial_[i]), initial_[i].headers},
                                             {kDataBits, initial_[i].data}};
  }
  non_posted_data_sent_ = initial_[kNonPosted].data;
}

bool SharedBuffers::use(FcType type, const wire::Tlp& tlp) {
  CreditPool& pool = granted_[raw(type)];
  if (!pool.covers(tlp)) return false;
  pool.use(tlp);
  return true;
}

void SharedBuffers::release(Charge charge) {
  const FcType type = charge.type;
  allocated_[raw(type)].release(charge);
  const Credits exact = allocated_[raw(type)].limit();
  const Credits limit{.headers = whole_blocks(exact.headers), .data = whole_blocks(exact.data)};
  CreditPool& pool = granted_[raw(type)];
  if (limit.headers == pool.limit().headers && limit.data == pool.limit().data) return;
  ensure(pool.update(limit), "a receiver grants no more than its buffers");
  schedule_update(type);
}

wire::FlowControlDllp SharedBuffers::init_fc(wire::Dllp::Type type, FcType fc_type, bool dedicated) const {
  const Credits credits = initial_[raw(fc_type)];
  return {.type = type,
          .fc_type = fc_type,
          .dedicated = dedicated,
          .headers = amount(credits.headers, dedicated ? 0 : credits.headers, header_shift(credits)),
          .data = amount(credits.data, dedicated ? 0 : credits.data)};
}

void SharedBuffers::schedule_updates() {
  for (const FcType type : wire::kFcTypes) {
    if (!granted_[raw(type)].infinite()) schedule_update(type);
  }
}

wire::FlitDllp SharedBuffers::next_update() {
  const Credits posted = granted_[kPosted].limit();
  const Credits non_posted = granted_[kNonPosted].limit();
  constexpr unsigned kRequests = 1U << kPosted | 1U << kNonPosted;
  if (due_ == kRequests && non_posted.data == non_posted_data_sent_) {
    due_ = 0;
    return wire::OptimizedUpdateFc{
        .non_posted_headers = non_posted.headers >> header_shift(initial_[kNonPosted]),
        .posted_headers = posted.headers >> header_shift(initial_[kPosted]),
        .posted_data = posted.data};
  }
  for (std::size_t tries = 0; tries < granted_.size(); ++tries) {
    const std::size_t type = std::exchange(turn_, (turn_ + 1) % granted_.size());
    if (due_ != 0 ? (due_ >> type & 1U) == 0 : granted_[type].infinite()) continue;
    due_ &= ~(1U << type);
    const Credits limit = granted_[type].limit();
    if (type == kNonPosted) non_posted_data_sent_ = limit.data;
    return wire::FlowControlDllp{
        .fc_type = wire::kFcTypes[type],
        .headers = amount(initial_[type].headers, limit.headers, header_shift(initial_[type])),
        .data = amount(initial_[type].data, limit.data)};
  }
  return wire::NopDllp{};
}

void SharedLimits::record(const wire::FlowControlDllp& init) {
  const std::size_t type = raw(init.fc_type);
  recorded_ |= 1U << (type + (init.dedicated ? headers_.size() : 0));
  if (init.dedicated) return;
  const auto account = [](Amount initial) {
    return Account{.initial = initial,
                   .shift = initial.value != 0 && initial.scale > 1 ? 2 * (initial.scale - 1) : 0};
  };
  headers_[type] = account(init.headers);
  data_[type] = account(init.data);
}

/// A transmitter may divide a merged pool as it likes. We keep half for completions.
void SharedLimits::split_if_merged(Account& posted, Account& completion) {
  if (completion.initial != Amount{.scale = Amount::kMerged}) return;
  const unsigned half = whole_blocks(posted.credits(posted.initial.value) / 2);
  completion = {.initial = {.scale = posted.initial.scale}, .shift = posted.shift, .offset = half};
  posted.offset = -half;
}

CreditCounter SharedLimits::Account::counter(unsigned field_bits) const {
  return {field_bits + shift, credits(initial.value), initial == Amount{.scale = Amount::kInfinite}};
}

void SharedLimits::start(TransmitQueue& queue) {
  split_if_merged(headers_[kPosted], headers_[kCompletion]);
  split_if_merged(data_[kPosted], data_[kCompletion]);
  for (const FcType type : wire::kFcTypes) {
    queue.credits(type) = {headers_[raw(type)].counter(kHeaderBits), data_[raw(type)].counter(kDataBits)};
  }
  non_posted_data_ = data_[kNonPosted].initial.value;
}

bool SharedLimits::update(TransmitQueue& queue, FcType type, Credits limit) {
  const bool legal = queue.credits(type).update(
      {.headers = headers_[raw(type)].credits(limit.headers), .data = data_[raw(type)].credits(limit.data)});
  if (legal && type == FcType::kNonPosted) non_posted_data_ = limit.data;
  return legal;
}

bool SharedLimits::update(TransmitQueue& queue, const wire::OptimizedUpdateFc& limits) {
  return update(queue, FcType::kPosted, {limits.posted_headers, limits.posted_data}) &&
         update(queue, FcType::kNonPosted, {limits.non_posted_headers, non_posted_data_});
}

}  // namespace flitlab::io
