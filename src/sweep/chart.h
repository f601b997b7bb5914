#pragma once

#include <string>
#include <vector>

#include "base/error.h"
#include "sweep/store.h"

namespace flitlab::sweep {

/// Lines through points.
struct Chart {
  struct Point {
    double x = 0;
    double y = 0;
  };
  struct Line {
    std::string name;
    std::vector<Point> points;
  };

  std::string x_name;
  std::string y_name;
  /// If there are any, each x is an index into them.
  std::vector<std::string> categories;
  std::vector<Line> lines;
  bool logarithmic = false;  ///< Of y, which is then above 0.
};

/// `x` is a varied key or a figure, and `y` a pattern of figures. Either may be empty, for latency against
/// load. If `x` takes in a figure of several sources, each y goes with that of its own. The other keys make a
/// line for each of their values, and seeds are averaged.
Expected<Chart> chart_of(const Store& store, std::string x, std::string y);

/// The chart has a point at least.
std::string to_svg(const Chart& chart);

}  // namespace flitlab::sweep
