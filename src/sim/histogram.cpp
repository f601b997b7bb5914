#include "sim/histogram.h"

#include <algorithm>
#include <bit>

namespace flitlab::sim {
namespace {

// A bucket is a small floating-point number: an exponent, then this many bits below the leading one.
constexpr unsigned kFractionBits = 9;
constexpr unsigned kUnitBits = 10;  // The finest buckets are 1024 fs wide.

std::size_t bucket_of(std::uint64_t femtoseconds) {
  const std::uint64_t units = femtoseconds >> kUnitBits;
  const auto exponent = static_cast<unsigned>(std::bit_width(units >> (kFractionBits + 1)));
  return (std::size_t{exponent} << kFractionBits) + (units >> exponent);
}

Duration middle_of(std::size_t bucket) {
  const std::size_t exponent = std::max<std::size_t>(bucket >> kFractionBits, 1) - 1;
  const std::uint64_t mantissa = bucket - (exponent << kFractionBits);
  return Duration{(2 * mantissa + 1) << (exponent + kUnitBits - 1)};
}

}  // namespace

void Histogram::add(Duration sample) {
  const auto femtoseconds = static_cast<std::uint64_t>(sample.count());
  const std::size_t bucket = bucket_of(femtoseconds);
  if (bucket >= buckets_.size()) buckets_.resize(bucket + 1);
  ++buckets_[bucket];
  ++count_;
  sum_ += femtoseconds;
  min_ = std::min(min_, sample);
  max_ = std::max(max_, sample);
}

Duration Histogram::mean() const {
  return Duration{count_ == 0 ? 0 : static_cast<std::int64_t>(sum_ / count_)};
}

Duration Histogram::percentile(unsigned per_mille) const {
  Uint128 seen = 0;
  for (std::size_t bucket = 0; bucket < buckets_.size(); ++bucket) {
    seen += buckets_[bucket];
    if (seen * 1000 >= Uint128{count_} * per_mille) return std::clamp(middle_of(bucket), min_, max_);
  }
  return max_;
}

std::vector<Histogram::Bucket> Histogram::buckets() const {
  std::vector<Bucket> filled;
  for (std::size_t bucket = 0; bucket < buckets_.size(); ++bucket) {
    if (buckets_[bucket] > 0) filled.push_back({std::clamp(middle_of(bucket), min_, max_), buckets_[bucket]});
  }
  return filled;
}

}  // namespace flitlab::sim
