#include "device/qos/load_meter.h"

#include <algorithm>
#include <utility>

#include "base/field.h"

namespace flitlab::device {

void BackpressureMeter::sample(std::int64_t number, bool backpressured) {
  history_ = history_at(number).set(0, backpressured);
  latest_ = number;
}

BackpressureMeter::History BackpressureMeter::history_at(std::int64_t number) const {
  const auto passed = static_cast<std::size_t>(number - latest_);
  return history_[0] ? ~(~history_ << passed) : history_ << passed;
}

void LoadMeter::configure(const QosSettings& settings) {
  if (settings.collection_interval() != settings_.collection_interval()) {
    for (Counts& counts : lds_) counts = {.requests = counts.requests};
    interval_ = 0;
  }
  settings_ = settings;
}

void LoadMeter::handle_response(std::size_t ld, Instant now) {
  --lds_[ld].requests;
  if (settings_.collection_interval() == Duration{}) return;
  const auto interval = static_cast<std::uint64_t>(now.time_since_epoch() / settings_.collection_interval());
  for (auto age = std::min<std::uint64_t>(interval - interval_, QosSettings::kHistory); age-- > 0;) {
    for (Counts& counts : lds_)
      counts.recent -= std::exchange(counts.responses[(interval - age) % QosSettings::kHistory], 0);
  }
  interval_ = interval;
  ++lds_[ld].responses[interval % QosSettings::kHistory];
  ++lds_[ld].recent;
}

/// Its allocation grows by its part of what the others leave unused. Counts are in 256ths.
bool LoadMeter::over_allocation(std::size_t ld) const {
  std::uint64_t total = 0;
  for (const Counts& counts : lds_) total += counts.both();
  Uint128 claimed = 0;
  Uint128 surplus = 0;
  for (std::size_t each = 0; each < lds_.size(); ++each) {
    const std::uint64_t allocated = settings_.allocations[each] * total;
    const std::uint64_t used = lds_[each].both() * QosSettings::kWhole;
    used > allocated ? claimed += allocated : surplus += allocated - used;
  }
  const std::uint64_t allocated = settings_.allocations[ld] * total;
  const std::uint64_t used = lds_[ld].both() * QosSettings::kWhole;
  return used > allocated && (allocated == 0 || used * claimed > allocated * (claimed + surplus));
}

DevLoad LoadMeter::load(std::size_t ld, DevLoad total) const {
  using enum DevLoad;
  if (total == kSevere) return over_allocation(ld) ? kSevere : kModerate;
  const std::uint64_t limit = std::uint64_t{settings_.limits[ld]} * settings_.control.req_cmp_basis;
  if (settings_.has_limits() && lds_[ld].both() * QosSettings::kWhole > limit) return kModerate;
  if (total == kModerate) return over_allocation(ld) ? kModerate : kOptimal;
  return total;
}

}  // namespace flitlab::device
