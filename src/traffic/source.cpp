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
    : at_random_{config.pattern == Pattern::kRandom && !config.trace},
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
  walk_ = walk_of(config, places_, bytes, random);
  if (config.trace) reader_ = config.trace->open();
  if (left_ > 0) upcoming_ = draw();
}

inline Hpa Source::address_of(std::uint64_t place) const {
  const Span& span = *std::prev(std::ranges::upper_bound(spans_, place, {}, &Span::first));
  return Hpa{raw(span.base) + (place - span.first) * bytes_};
}

Access Source::draw() {
  // Drawing without replacement gives a random order with exact totals.
  const bool write = random_.below(left_) >= reads_left_;
  if (!write) --reads_left_;

  if (at_random_) return {address_of(random_.below(places_)), write};
  return reader_ ? replay() : Access{address_of(walk_()), write};
}

[[gnu::noinline]] Access Source::replay() {
  const Expected<Trace::Request> request = reader_();
  if (!request) {
    error_ = request.error();
    left_ = 0;
    return upcoming_;
  }
  recorded_time_ = request->time;
  return {address_of(request->line % places_), request->write};
}

}  // namespace flitlab::traffic
