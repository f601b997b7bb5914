#include "device/qos/arbiter.h"

#include <algorithm>
#include <optional>

#include "base/assert.h"

namespace flitlab::device {
namespace {

constexpr std::uint64_t kStrideOfLeastWeight = 1U << 20U;
/// A limited logical device may make up for so many requests that it had to wait with.
constexpr int kCatchUp = 8;

}  // namespace

/// The standard holds requests under way and recent responses to a fraction of ReqCmpBasis. A request counts
/// for the latency and then for the history, which makes that a rate. Fractions of 0 starve nobody.
void QosArbiter::configure(const QosSettings& settings, Duration media_latency) {
  const Duration counted = media_latency + QosSettings::kHistory * settings.collection_interval();
  for (std::size_t ld = 0; ld < lds_.size(); ++ld) {
    const std::int64_t quota = std::max(std::int64_t{settings.limits[ld]} * settings.control.req_cmp_basis,
                                        std::int64_t{QosSettings::kWhole});
    lds_[ld] = {.stride = kStrideOfLeastWeight / std::max<unsigned>(settings.allocations[ld], 1),
                .spacing = settings.has_limits() ? counted * QosSettings::kWhole / quota : Duration{}};
  }
}

Instant QosArbiter::next_due(Backlog backlog) const {
  Instant due = kNever;
  for (std::size_t ld = 0; ld < lds_.size(); ++ld) {
    if ((backlog >> ld & 1U) != 0) due = std::min(due, lds_[ld].due);
  }
  return due;
}

std::size_t QosArbiter::grant(Backlog backlog, Instant now) {
  std::optional<std::size_t> best;
  for (std::size_t ld = 0; ld < lds_.size(); ++ld) {
    if ((backlog >> ld & 1U) == 0 || !is_due(ld, now)) continue;
    lds_[ld].start = std::max(lds_[ld].start, virtual_time_);  // Nobody saves up turns.
    if (!best || lds_[ld].start < lds_[*best].start) best = ld;
  }
  ensure(best.has_value(), "a turn is granted only when one is due");
  Account& winner = lds_[*best];
  virtual_time_ = winner.start;
  winner.start += winner.stride;
  winner.due = later(std::max(winner.due, now - kCatchUp * winner.spacing), winner.spacing);
  return *best;
}

}  // namespace flitlab::device
