#include "link/arbmux/l0p.h"

#include <algorithm>

#include "base/ids.h"

namespace flitlab::arbmux {
namespace {

constexpr Duration kChangeTimeout = std::chrono::milliseconds{24};
/// Between the end of one change and the request for the next.
constexpr Duration kPause = std::chrono::microseconds{1};

/// Of two requests that cross (PCIe 6.2 §4.2.6.7).
bool wins(const wire::L0pAlmp& request, const wire::L0pAlmp& rival, bool from_downstream_port) {
  if (request.priority != rival.priority) return request.priority;
  if (request.width == rival.width) return from_downstream_port;
  return request.priority == (request.width < rival.width);
}

}  // namespace

/// The narrowest priority request if there is one, and otherwise the widest.
L0p::Wish L0p::aggregate() const {
  const auto& [io, cachemem] = wishes_;
  Wish wish = io.priority ? io : cachemem;
  if (io.priority == cachemem.priority) {
    wish.width = io.priority ? std::min(io.width, cachemem.width) : std::max(io.width, cachemem.width);
  }
  wish.width = std::min(wish.width, full_);
  return wish;
}

L0p::Wish L0p::wanted() const { return must_restore_ && width_ < full_ ? Wish{full_} : aggregate(); }

bool L0p::request_due() const {
  if (busy() || content_ || pause_end_ != kNever) return false;
  return wanted().width != 0 && wanted().width != width_;
}

bool L0p::accepts(const wire::L0pAlmp& request) const {
  if (request.width > full_) return false;
  if (asked_ && !asked_->stale) return wins(request, asked_->almp, /*from_downstream_port=*/upstream_);
  const Wish own = aggregate();
  if (own.priority) return request.width <= own.width;
  return request.priority || request.width >= std::min(own.width, width_);
}

void L0p::handle_wish(wire::VlsmId layer, Wish wish) {
  const bool had_priority = aggregate().priority;
  wishes_[raw(layer) - 1] = wish;
  must_restore_ = (must_restore_ || had_priority) && !aggregate().priority;
  content_ = false;
}

bool L0p::handle_almp(const wire::L0pAlmp& almp, Instant now) {
  if (almp.request) {
    const bool accepted = accepts(almp);
    owed_ = Pending{{.width = accepted ? almp.width : wire::L0pAlmp::kNak}};
    // Who narrowed the link with priority is the one to widen it again. And a port's own priority is a
    // ceiling: to ask for it after granting less would have the two ends undo each other for ever.
    if (accepted) content_ = almp.priority || (aggregate().priority && almp.width <= aggregate().width);
    return true;
  }
  if (!asked_) return false;
  const Pending asked = *std::exchange(asked_, std::nullopt);
  response_deadline_ = kNever;
  if (asked.stale) return true;
  // An ACK of another width is a NAK (Table 5-7).
  if (almp.width == asked.almp.width) {
    begin_change({almp.width, /*initiator=*/true}, now);
  } else {
    content_ = aggregate().width == asked.almp.width;
  }
  return true;
}

wire::L0pAlmp L0p::poll_almp(Instant now) {
  if (const std::optional<Pending> owed = std::exchange(owed_, std::nullopt)) {
    if (!owed->stale && owed->almp.width != wire::L0pAlmp::kNak) begin_change({owed->almp.width}, now);
    return owed->almp;
  }
  const Wish wish = wanted();
  must_restore_ = false;
  asked_ = Pending{{.request = true, .priority = wish.priority && wish.width < width_, .width = wish.width}};
  response_deadline_ = now + kPmTimeout;
  return asked_->almp;
}

void L0p::begin_change(Order order, Instant now) {
  if (order.width == target_.value_or(width_)) return;
  order_ = order;
  target_ = order.width;
  change_deadline_ = now + kChangeTimeout;
}

void L0p::handle_width(unsigned width, Instant now) {
  width_ = width;
  if (target_ != width) return;
  target_.reset();
  change_deadline_ = kNever;
  pause_end_ = now + kPause;
}

void L0p::handle_recovery(unsigned full) {
  full_ = width_ = full;
  content_ = must_restore_ = false;
  target_.reset();
  order_.reset();
  change_deadline_ = pause_end_ = kNever;
  if (asked_) asked_->stale = true;
  if (owed_) owed_->stale = true;
}

L0p::Expiry L0p::handle_timeout(Instant now) {
  const auto expired = [now](Instant& deadline) {
    if (now < deadline) return false;
    deadline = kNever;
    return true;
  };
  expired(pause_end_);
  if (expired(response_deadline_)) return Expiry::kNoResponse;
  return expired(change_deadline_) ? Expiry::kWidthNotReached : Expiry::kNothing;
}

void L0p::hasten(Instant now) {
  *std::min({&response_deadline_, &change_deadline_, &pause_end_},
            [](const Instant* one, const Instant* other) { return *one < *other; }) = now;
}

Instant L0p::poll_timeout() const { return std::min({response_deadline_, change_deadline_, pause_end_}); }

}  // namespace flitlab::arbmux
