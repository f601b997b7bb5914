#pragma once

#include <array>

#include "base/ids.h"

namespace flitlab::check {

/// One value for each port of a link, by the direction in which that port sends.
template <typename T>
struct Both {
  T& operator[](Direction way) { return values[raw(way)]; }
  const T& operator[](Direction way) const { return values[raw(way)]; }

  std::array<T, 2> values{};
};

}  // namespace flitlab::check
