#pragma once

#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "base/ids.h"
#include "base/random.h"
#include "traffic/config.h"

namespace flitlab::traffic {

struct Access {
  Hpa line{};
  bool write = false;
};

struct Range {
  Hpa base{};
  std::uint64_t size = 0;

  [[nodiscard]] bool contains(Hpa address) const { return raw(address) - raw(base) < size; }
};

/// The accesses of one source, in order. The footprint is spread evenly over the ranges.
class Source {
 public:
  /// Each access is `bytes` long, and lies a multiple of that from the base of its range.
  Source(const Config& config, std::span<const Range> ranges, Random random,
         std::uint64_t bytes = kLineBytes);

  [[nodiscard]] bool exhausted() const { return left_ == 0; }
  /// What next() will give.
  [[nodiscard]] Access upcoming() const { return upcoming_; }
  Access next() { return std::exchange(upcoming_, --left_ == 0 ? upcoming_ : draw()); }

 private:
  /// The part of a range that the footprint covers.
  struct Span {
    Hpa base;
    std::uint64_t first;  // Counting places from the start of the footprint.
  };

  Access draw();

  Pattern pattern_;
  Random random_;
  std::uint64_t bytes_;
  std::vector<Span> spans_;
  std::uint64_t places_ = 0;
  std::uint64_t cursor_ = 0;
  std::uint64_t left_;
  std::uint64_t reads_left_;
  Access upcoming_;
};

}  // namespace flitlab::traffic
