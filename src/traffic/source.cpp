#include "traffic/source.h"

#include <algorithm>
#include <iterator>

namespace flitlab::traffic {
namespace {

/// To the nearest whole request.
std::uint64_t share_of_reads(const Config& config) {
  const Uint128 weights = Uint128{config.reads} + config.writes;
  return static_cast<std::uint64_t>((Uint128{config.requests} * config.reads + weights / 2) / weights);
}

}  // namespace

Source::Source(const Config& config, std::span<const Range> ranges, Random random, std::uint64_t bytes)
    : pattern_{config.pattern},
      random_{random},
      bytes_{bytes},
      left_{config.requests},
      reads_left_{share_of_reads(config)} {
  for (std::size_t i = 0; i < ranges.size(); ++i) {
    std::uint64_t places = ranges[i].size / bytes;
    if (config.footprint) places = std::min(places, (*config.footprint / bytes + i) / ranges.size());
    spans_.push_back({ranges[i].base, places_});
    places_ += places;
  }
  ensure(places_ > 0, "a footprint holds an access");
  if (left_ > 0) upcoming_ = draw();
}

Access Source::draw() {
  // Drawing without replacement gives a random order with exact totals.
  const bool write = random_.below(left_) >= reads_left_;
  if (!write) --reads_left_;

  std::uint64_t place = cursor_;
  if (pattern_ == Pattern::kRandom) {
    place = random_.below(places_);
  } else if (++cursor_ == places_) {
    cursor_ = 0;
  }
  const Span& span = *std::prev(std::ranges::upper_bound(spans_, place, {}, &Span::first));
  return {Hpa{raw(span.base) + (place - span.first) * bytes_}, write};
}

}  // namespace flitlab::traffic
