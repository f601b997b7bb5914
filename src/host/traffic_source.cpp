#include "host/traffic_source.h"

#include <algorithm>
#include <iterator>

namespace flitlab::host {
namespace {

/// To the nearest whole request.
std::uint64_t share_of_reads(const TrafficConfig& config) {
  const Uint128 weights = Uint128{config.reads} + config.writes;
  return static_cast<std::uint64_t>((Uint128{config.requests} * config.reads + weights / 2) / weights);
}

}  // namespace

TrafficSource::TrafficSource(const TrafficConfig& config, std::span<const RegionPlan::Set> sets,
                             Random random)
    : pattern_{config.pattern}, random_{random}, left_{config.requests}, reads_left_{share_of_reads(config)} {
  for (std::size_t i = 0; i < sets.size(); ++i) {
    std::uint64_t lines = sets[i].size / kLineBytes;
    if (config.footprint) lines = std::min(lines, (*config.footprint / kLineBytes + i) / sets.size());
    spans_.push_back({sets[i].base, lines_});
    lines_ += lines;
  }
  ensure(lines_ > 0, "a footprint holds a line");
  if (left_ > 0) upcoming_ = draw();
}

Access TrafficSource::draw() {
  // Drawing without replacement gives a random order with exact totals.
  const bool write = random_.below(left_) >= reads_left_;
  if (!write) --reads_left_;

  std::uint64_t line = cursor_;
  if (pattern_ == Pattern::kRandom) {
    line = random_.below(lines_);
  } else if (++cursor_ == lines_) {
    cursor_ = 0;
  }
  const Span& span = *std::prev(std::ranges::upper_bound(spans_, line, {}, &Span::first));
  return {Hpa{raw(span.base) + (line - span.first) * kLineBytes}, write};
}

}  // namespace flitlab::host
