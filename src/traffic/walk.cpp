#include "traffic/walk.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <utility>

namespace flitlab::traffic {
namespace {

/// A random order of the numbers below `size` that needs no table: a Feistel network over enough bits,
/// applied again while the result is too large.
class Shuffle {
 public:
  Shuffle(std::uint64_t size, Random random)
      : size_{size}, half_bits_{static_cast<unsigned>(std::bit_width(size) + 1) / 2} {
    for (std::uint64_t& key : keys_) key = random.next();
  }

  std::uint64_t operator()(std::uint64_t index) const {
    index = scramble(index);
    while (index >= size_) index = scramble(index);
    return index;
  }

 private:
  [[nodiscard]] std::uint64_t scramble(std::uint64_t value) const {
    const std::uint64_t mask = (std::uint64_t{1} << half_bits_) - 1;
    std::uint64_t high = value >> half_bits_;
    std::uint64_t low = value & mask;
    for (const std::uint64_t key : keys_) high = std::exchange(low, high ^ (mix(low + key) & mask));
    return high << half_bits_ | low;
  }

  std::uint64_t size_;
  unsigned half_bits_;
  std::array<std::uint64_t, 4> keys_{};
};

/// Rank k of `size`, from 1, has the weight k^-s. It is drawn by rejection-inversion (Hörmann and Derflinger,
/// 1996), which needs no table: a point under the curve x^-s is kept if it lies in a part of the strip round
/// k whose area is k's weight.
class Zipf {
 public:
  Zipf(std::uint64_t size, double exponent, Random random)
      : size_{static_cast<double>(size)},
        exponent_{exponent},
        least_{area_to(1.5) - 1},
        most_{area_to(size_ + 0.5)},
        random_{random} {}

  /// From 0.
  std::uint64_t operator()() {
    for (;;) {
      const double area = most_ - random_.unit() * (most_ - least_);
      const double rank = std::clamp(std::round(end_of(area)), 1.0, size_);
      if (area >= area_to(rank + 0.5) - std::pow(rank, -exponent_))
        return static_cast<std::uint64_t>(rank) - 1;
    }
  }

 private:
  /// Under the curve, from 1 on.
  [[nodiscard]] double area_to(double end) const {
    const double power = 1 - exponent_;
    return power == 0 ? std::log(end) : std::expm1(power * std::log(end)) / power;
  }
  [[nodiscard]] double end_of(double area) const {
    const double power = 1 - exponent_;
    return std::exp(power == 0 ? area : std::log1p(std::max(power * area, -1.0)) / power);
  }

  double size_;
  double exponent_;
  double least_;
  double most_;
  Random random_;
};

Walk in_steps(std::uint64_t step, std::uint64_t places) {
  return [step = step % places, places, at = std::uint64_t{0}]() mutable {
    return std::exchange(at, at + step < places ? at + step : at + step - places);
  };
}

}  // namespace

Walk walk_of(const Config& config, std::uint64_t places, std::uint64_t bytes, const Random& random) {
  const Shuffle shuffle{places, random.fork("shuffle")};
  switch (config.pattern) {
    case Pattern::kRandom: break;
    case Pattern::kSequential: return in_steps(1, places);
    case Pattern::kStride: return in_steps(config.stride / bytes, places);
    case Pattern::kPointerChase: return [shuffle, index = in_steps(1, places)] { return shuffle(index()); };
    case Pattern::kZipf:
      return [shuffle, rank = Zipf{places, config.zipf_exponent, random.fork("zipf")}]() mutable {
        return shuffle(rank());
      };
  }
  return {};
}

}  // namespace flitlab::traffic
