#pragma once

#include <cstdint>
#include <initializer_list>
#include <iterator>
#include <span>

#include "base/random.h"

namespace flitlab::stimulus {

/// Throw once in a statement: the order of a call's arguments differs between compilers.
class Dice {
 public:
  explicit Dice(Random random) : random_{random} {}

  bool chance(unsigned percent) { return random_.below(100) < percent; }
  unsigned below(std::size_t bound) { return static_cast<unsigned>(random_.below(bound)); }

  /// A value that is listed twice is twice as likely.
  template <typename T>
  T pick(std::initializer_list<T> values) {
    return among(std::span{values});
  }
  template <typename Range>
  auto among(const Range& values) {
    return *std::next(values.begin(), below(values.size()));
  }

 private:
  Random random_;
};

}  // namespace flitlab::stimulus
