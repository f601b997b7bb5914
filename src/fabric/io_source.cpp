#include "fabric/io_source.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "base/bytes.h"

namespace flitlab::fabric {

IoSource::IoSource(sim::Scheduler& scheduler, const traffic::Config& config, unsigned payload,
                   io::DmaEngine& engine, Origin origin, Target target, Random random, traffic::Stats& stats)
    : engine_{engine},
      origin_{std::move(origin)},
      target_{std::move(target)},
      dwords_{payload / 4},
      key_{random.fork("data").next()},
      accesses_{config, {&target_.range, 1}, random, payload},
      pacer_{config, random, scheduler.now(), payload},
      stats_{stats},
      requests_(config.outstanding),
      free_(config.outstanding),
      timer_{scheduler, this, sim::calls<&IoSource::on_timer>} {
  std::iota(free_.begin(), free_.end(), 0);
  stats.start(scheduler.now(), config.requests, payload);
  target_.memory->watch([this](std::uint64_t offset, std::span<const std::uint8_t> data) {
    if (offset - raw(target_.range.base) < target_.range.size) on_landed(offset, data);
  });
  if (origin_.lease) origin_.lease->on_change.emplace_back([this] { timer_.set(timer_.now()); });
  if (target_.lease) target_.lease->on_change.emplace_back([this] { on_target_change(); });
  timer_.set(scheduler.now());
}

/// A reset clears a device's window.
void IoSource::on_target_change() {
  places_.for_each([](std::uint64_t /*offset*/, Place& place) { place.wiped = place.issued; });
  timer_.set(timer_.now());
}

bool IoSource::either_end(host::Lease::State state) const {
  return (origin_.lease && origin_.lease->state == state) || (target_.lease && target_.lease->state == state);
}

/// A device knows of its own reset long before its host may.
bool IoSource::may_issue() const {
  if (free_.empty() || accesses_.exhausted()) return false;
  if (either_end(host::Lease::State::kGone)) return true;
  return !either_end(host::Lease::State::kAway) &&
         (origin_.function == nullptr || origin_.function->bus_master_enabled());
}

void IoSource::on_timer() {
  while (writes_lost_at_ <= timer_.now() && !writes_.empty()) lose_oldest_write();
  while (may_issue() && pacer_.due() <= timer_.now()) issue();
  if (may_issue()) timer_.set_no_later_than(pacer_.due());
  if (!writes_.empty()) timer_.set_no_later_than(writes_lost_at_);
}

void IoSource::issue() {
  pacer_.advance();
  const traffic::Access access = accesses_.next();
  if (either_end(host::Lease::State::kGone)) {
    ++stats_.failed;
    return;
  }
  const std::uint64_t offset = raw(access.line);
  const std::size_t cookie = free_.back();
  free_.pop_back();
  Place& place = places_[offset];
  const std::uint32_t version = access.write ? ++place.issued : place.issued;
  requests_[cookie] = {offset, version, access.write, timer_.now()};
  std::vector<std::uint32_t> data(access.write ? dwords_ : 0);
  for (std::size_t i = 0; i < data.size(); ++i) data[i] = dword(offset, version, i);
  engine_.submit({this, cookie, target_.base + offset, dwords_, std::move(data)});
}

void IoSource::retire(std::size_t cookie) {
  stats_.last_completion = timer_.now();
  free_.push_back(cookie);
  timer_.set(timer_.now());
}

void IoSource::on_done(std::size_t cookie, std::span<const std::uint8_t> data) {
  const Request& request = requests_[cookie];
  if (request.write) {
    if (writes_.empty()) writes_lost_at_ = timer_.now() + engine_.timeout();
    writes_.push_back(cookie);
    timer_.set_no_later_than(writes_lost_at_);
    return;
  }
  check_read(request, data);
  stats_.reads.add(timer_.now() - request.made);
  retire(cookie);
}

void IoSource::on_failed(std::size_t cookie) {
  if (requests_[cookie].write) places_[requests_[cookie].offset].lossy = true;
  ++stats_.failed;
  retire(cookie);
}

void IoSource::lose_oldest_write() {
  on_failed(writes_.front());
  writes_.pop_front();
}

void IoSource::on_landed(std::uint64_t offset, std::span<const std::uint8_t> data) {
  const std::optional<std::uint32_t> version = version_of(offset, data);
  Place& place = places_[offset];
  const auto write = std::ranges::find_if(writes_, [&](std::size_t cookie) {
    return requests_[cookie].offset == offset && requests_[cookie].version == version;
  });
  if (write == writes_.end()) {
    // Unless it was given up on, and has come after all.
    if (!version || !place.lossy || *version <= place.landed) ++stats_.data_errors;
    return;
  }
  if (*version <= place.missed) ++stats_.data_errors;
  place.landed = *version;
  const std::size_t cookie = *write;
  while (writes_.front() != cookie) lose_oldest_write();
  writes_.pop_front();
  writes_lost_at_ = timer_.now() + engine_.timeout();
  stats_.writes.add(timer_.now() - requests_[cookie].made);
  retire(cookie);
}

/// A later write may pass a read, but a read passes no write (PCIe 6.2 §2.4.1).
void IoSource::check_read(const Request& read, std::span<const std::uint8_t> data) {
  const std::optional<std::uint32_t> version = version_of(read.offset, data);
  Place& place = places_[read.offset];
  const bool stale =
      version && *version < read.version && !place.lossy && (*version != 0 || read.version > place.wiped);
  if (!version || *version > place.issued || (stale && place.landed >= read.version)) {
    ++stats_.data_errors;
  } else if (stale) {
    place.missed = read.version;
  }
}

/// The first DWORD holds the version under a mask that is the place's own, and the others are a hash of both.
std::uint32_t IoSource::dword(std::uint64_t offset, std::uint32_t version, std::size_t index) const {
  if (version == 0) return 0;
  const std::uint64_t place = mix(key_ + offset);
  if (index == 0) return version ^ (static_cast<std::uint32_t>(place) | 1U << 31U);
  return static_cast<std::uint32_t>(mix(place + (std::uint64_t{version} << 16U) + index));
}

std::optional<std::uint32_t> IoSource::version_of(std::uint64_t offset,
                                                  std::span<const std::uint8_t> data) const {
  const auto first = load<std::uint32_t>(data);
  const std::uint32_t version = first == 0 ? 0 : first ^ dword(offset, 1, 0) ^ 1U;
  for (std::size_t i = 0; 4 * i < data.size(); ++i) {
    if (load<std::uint32_t>(data.subspan(4 * i)) != dword(offset, version, i)) return std::nullopt;
  }
  return version;
}

}  // namespace flitlab::fabric
