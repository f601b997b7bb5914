#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"

namespace flitlab::sweep {

inline constexpr std::size_t kMostPoints = 1'000'000;

/// One `--vary`: keys of the scenario, which take each of the values together.
struct Axis {
  std::vector<std::string> keys;
  std::vector<std::string> values;

  [[nodiscard]] const std::string& name() const { return keys.front(); }
};

/// "link.up.width=4,8,16", "link.up.flit,link.down.flit=68b,256b" or "traffic.load.offered=5..50:5GB/s".
Expected<Axis> parse_axis(std::string_view text);

}  // namespace flitlab::sweep
