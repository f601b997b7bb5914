#pragma once

#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "base/ids.h"
#include "base/random.h"
#include "host/region_plan.h"
#include "host/traffic_config.h"

namespace flitlab::host {

struct Access {
  Hpa line{};
  bool write = false;
};

/// The accesses of one source, in order. Their timing is the host's affair.
class TrafficSource {
 public:
  TrafficSource(const TrafficConfig& config, std::span<const RegionPlan::Set> sets, Random random);

  [[nodiscard]] bool exhausted() const { return left_ == 0; }
  /// What next() will give.
  [[nodiscard]] Access upcoming() const { return upcoming_; }
  Access next() { return std::exchange(upcoming_, --left_ == 0 ? upcoming_ : draw()); }

 private:
  /// The part of an interleave set that the footprint covers.
  struct Span {
    Hpa base;
    std::uint64_t first;  // Counting lines from the start of the footprint.
  };

  Access draw();

  Pattern pattern_;
  Random random_;
  std::vector<Span> spans_;
  std::uint64_t lines_ = 0;
  std::uint64_t cursor_ = 0;
  std::uint64_t left_;
  std::uint64_t reads_left_;
  Access upcoming_;
};

}  // namespace flitlab::host
