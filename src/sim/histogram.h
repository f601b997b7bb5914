#pragma once

#include <cstdint>
#include <vector>

#include "base/field.h"
#include "base/time.h"

namespace flitlab::sim {

/// Durations, in memory that does not grow with their number. The mean and the maximum are exact, and a
/// percentile is within 0.1% or a picosecond.
class Histogram {
 public:
  struct Bucket {
    Duration middle;
    std::uint64_t count = 0;
  };

  void add(Duration sample);

  [[nodiscard]] std::uint64_t count() const { return count_; }
  // Each of these is zero while there is no sample.
  [[nodiscard]] Duration mean() const;
  [[nodiscard]] Duration max() const { return max_; }
  /// The least sample that `per_mille` thousandths of all do not exceed.
  [[nodiscard]] Duration percentile(unsigned per_mille) const;
  /// Those that hold samples, the shortest first.
  [[nodiscard]] std::vector<Bucket> buckets() const;

 private:
  std::vector<std::uint64_t> buckets_;
  std::uint64_t count_ = 0;
  Uint128 sum_ = 0;
  Duration min_ = Duration::max();
  Duration max_{};
};

}  // namespace flitlab::sim
