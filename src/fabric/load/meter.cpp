#include "fabric/load/meter.h"

#include <fmt/core.h>

#include <algorithm>
#include <functional>
#include <numeric>
#include <tuple>

#include "fabric/load/limit.h"
#include "fabric/system.h"

namespace flitlab::fabric::load {
namespace {

constexpr Duration kLeastInterval = std::chrono::nanoseconds{16};
constexpr std::int64_t kSamplesPerE = 256;

}  // namespace

void Meter::start(System& system) {
  if (system.stats.empty()) return;
  system_ = &system;
  sampler_.emplace(system);
  for (std::size_t traffic = 0; traffic < system.stats.size(); ++traffic) {
    routes_.push_back(Route::of(system, traffic));
    running_.push_back(traffic);
  }
  limits_.resize(routes_.size());
  start_ = system.scheduler.now();
  due_ = start_ + kLeastInterval;
}

void Meter::sample() {
  const Instant at = std::max(due_, system_->scheduler.now());
  std::optional<Load> load;
  std::erase_if(running_, [&](std::size_t traffic) {
    if (!system_->stats[traffic].done()) return false;
    if (!load) load = sampler_->read();
    limits_[traffic] = limit_of(*system_, traffic, *load, routes_);
    return true;
  });
  if (running_.empty()) {
    final_ = std::move(load);
    due_ = kNever;
    return;
  }
  sampler_->sample(at);
  const Duration interval = std::max(kLeastInterval, (at - start_) / kSamplesPerE);
  due_ = at + interval / 2 + Duration{jitter_.below(static_cast<std::uint64_t>(interval.count()))};
}

void Meter::gather(Results& results) const {
  if (!sampler_) return;
  const Load load = final_ ? *final_ : sampler_->read();
  for (std::size_t port = 0; port < load.ports.size(); ++port)
    results.links[port / 2].busy[port % 2] = load.ports[port].busy;

  std::vector<std::optional<Results::Limit>> limits = limits_;
  for (const std::size_t traffic : running_) limits[traffic] = limit_of(*system_, traffic, load, routes_);
  std::vector<std::size_t> order(limits.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater{},
                           [this](std::size_t traffic) { return system_->stats[traffic].last_completion; });
  for (const std::size_t traffic : order) {
    if (!limits[traffic]) continue;
    const auto place = [](const Results::Limit& limit) {
      return std::tie(limit.kind, limit.where, limit.direction);
    };
    auto same = std::ranges::find(results.limits, place(*limits[traffic]), place);
    if (same == results.limits.end()) {
      same = results.limits.insert(same, *limits[traffic]);
      // Its figures are then not those of the whole run, which stand beside it.
      const Duration span = system_->stats[traffic].last_completion - start_;
      if (same->kind < Results::Limit::Kind::kSameLine && span < load.span - load.span / 20)
        same->message += fmt::format(" (in the first {} of the traffic)",
                                     to_string(std::chrono::round<std::chrono::nanoseconds>(span)));
    }
    same->traffic.push_back(system_->description.traffic[traffic].name);
  }
}

}  // namespace flitlab::fabric::load
