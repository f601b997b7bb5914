#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "base/ids.h"
#include "base/random.h"
#include "traffic/config.h"
#include "traffic/trace.h"
#include "traffic/walk.h"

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

  /// Of a trace: when upcoming() was recorded.
  [[nodiscard]] const Duration& recorded_time() const { return recorded_time_; }
  /// Why a trace was exhausted early.
  [[nodiscard]] const std::optional<Error>& error() const { return error_; }

 private:
  /// The part of a range that the footprint covers.
  struct Span {
    Hpa base;
    std::uint64_t first;  // Counting places from the start of the footprint.
  };

  Access draw();
  Access replay();
  [[nodiscard]] Hpa address_of(std::uint64_t place) const;

  bool at_random_;
  Random random_;
  std::uint64_t bytes_;
  std::vector<Span> spans_;
  std::uint64_t places_ = 0;
  std::uint64_t left_;
  std::uint64_t reads_left_;
  Access upcoming_;
  Walk walk_;
  Trace::Reader reader_;
  Duration recorded_time_{};
  std::optional<Error> error_;
};

}  // namespace flitlab::traffic
