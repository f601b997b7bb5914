#pragma once

#include <cstdint>
#include <span>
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
  Access next();

 private:
  /// The part of an interleave set that the footprint covers.
  struct Span {
    Hpa base;
    std::uint64_t first;  // Counting lines from the start of the footprint.
  };

  Pattern pattern_;
  Random random_;
  std::vector<Span> spans_;
  std::uint64_t lines_ = 0;
  std::uint64_t cursor_ = 0;
  std::uint64_t left_;
  std::uint64_t reads_left_;
};

}  // namespace flitlab::host
