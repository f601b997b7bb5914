#include "sweep/chart.h"

#include <algorithm>
#include <map>

#include "sweep/sheet.h"

namespace flitlab::sweep {
namespace {

constexpr std::size_t kMostLines = 24;

bool is_load(const std::string& key) {
  return key.starts_with("traffic.") && (key.ends_with(".offered") || key.ends_with(".outstanding"));
}
bool sets_load(const Axis& axis) { return std::ranges::any_of(axis.keys, is_load); }
bool is_latency(const std::string& figure) { return figure.find("latency_ns") != std::string::npos; }

/// "traffic.load" of "traffic.load.offered".
std::string part_of(const std::string& path) { return path.substr(0, path.find('.', path.find('.') + 1)); }

/// That figure of each source whose load the axis sets, or else of all.
std::vector<std::string> of_sources(const Axis& axis, const std::string& figure) {
  std::vector<std::string> patterns;
  for (const std::string& key : axis.keys) {
    if (is_load(key)) patterns.push_back(part_of(key) + figure);
  }
  if (patterns.empty()) patterns.push_back("traffic.*" + figure);
  return patterns;
}

/// The axis that a line runs along: that which `x` names, or else the load, or else the last but for the
/// seeds.
std::size_t axis_along(const Plan& plan, const std::string& x) {
  const auto rank = [&](const Axis& axis) {
    return std::ranges::count(axis.keys, x) > 0 ? 3 : sets_load(axis) ? 2 : axis.name() != "seed" ? 1 : 0;
  };
  std::size_t best = 0;
  for (std::size_t axis = 0; axis < plan.axes.size(); ++axis) {
    if (rank(plan.axes[axis]) >= rank(plan.axes[best])) best = axis;
  }
  return best;
}

class ChartMaker {
 public:
  ChartMaker(const Plan& plan, std::size_t along) : plan_{plan}, along_{along} {}

  /// Without `x`, a point stands at its value's index.
  void add(std::size_t point, const std::string& figure, std::optional<double> x, double y) {
    const std::vector<std::string> values = plan_.values_of(point);
    std::string name = figure;
    for (std::size_t axis = 0; axis < values.size(); ++axis) {
      if (axis != along_ && plan_.axes[axis].name() != "seed")
        name += fmt::format("{}{}={}", name.empty() ? "" : ", ", plan_.axes[axis].name(), values[axis]);
    }
    const std::size_t step = point / stride() % plan_.axes[along_].values.size();
    if (!sums_.contains(name)) names_.push_back(name);
    Sum& sum = sums_[name][step];
    sum = {sum.x + x.value_or(static_cast<double>(step)), sum.y + y, sum.count + 1};
  }

  [[nodiscard]] std::vector<Chart::Line> lines() const {
    std::vector<Chart::Line> lines;
    for (const std::string& name : names_) {
      lines.push_back({name});
      for (const auto& [step, sum] : sums_.at(name))
        lines.back().points.push_back({sum.x / sum.count, sum.y / sum.count});
    }
    return lines;
  }

 private:
  struct Sum {
    double x = 0;
    double y = 0;
    double count = 0;
  };

  [[nodiscard]] std::size_t stride() const {
    std::size_t points = 1;
    for (std::size_t axis = along_ + 1; axis < plan_.axes.size(); ++axis)
      points *= plan_.axes[axis].values.size();
    return points;
  }

  const Plan& plan_;
  std::size_t along_;
  std::vector<std::string> names_;
  std::map<std::string, std::map<std::size_t, Sum>> sums_;
};

/// `by_value`: a point stands at its value of the key, and `xs` is not used.
Expected<> add_column(ChartMaker& maker, const Sheet& xs, const Sheet& ys, std::size_t column,
                      bool by_value) {
  const std::string& figure = ys.columns[column];
  std::vector<std::size_t> across;
  for (std::size_t index = 0; index < xs.columns.size(); ++index) {
    if (xs.columns.size() == 1 || part_of(xs.columns[index]) == part_of(figure)) across.push_back(index);
  }
  if (!by_value && across.size() != 1)
    return fail("--x", "give the one figure that {} stands against", figure);
  for (const Sheet::Row& row : ys.rows) {
    const auto same = std::ranges::lower_bound(xs.rows, row.point, {}, &Sheet::Row::point);
    const std::optional<double> x = by_value ? std::nullopt : same->cells[across[0]].number;
    const std::optional<double> y = row.cells[column].number;
    // The latency of no request is given as 0.
    if (row.status == "ok" && y && (by_value || x) && (*y > 0 || !is_latency(figure)))
      maker.add(row.point, ys.columns.size() > 1 ? figure : "", x, *y);
  }
  return {};
}

/// Latency at saturation only tells how much was let queue, and on an even scale it flattens the knee.
bool spans_widely(const std::vector<Chart::Line>& lines) {
  constexpr double kWide = 8;
  std::vector<double> ys;
  for (const Chart::Line& line : lines) {
    for (const Chart::Point& point : line.points) ys.push_back(point.y);
  }
  const auto [least, most] = std::ranges::minmax(ys);
  return least > 0 && most > kWide * least;
}

}  // namespace

Expected<Chart> chart_of(const Store& store, std::string x, std::string y) {
  const Plan& plan = store.plan();
  const std::size_t along = axis_along(plan, x);
  const Axis& axis = plan.axes[along];
  if (x.empty() && !sets_load(axis)) x = axis.name();
  const std::string rate = ".gb_per_s";
  const std::string latency = ".read_latency_ns.mean";

  const bool by_value = std::ranges::count(axis.keys, x) > 0;
  const Expected<Sheet> ys =
      read_sheet(store, y.empty() ? of_sources(axis, latency) : std::vector{y}, /*required=*/true);
  const Expected<Sheet> xs =
      by_value ? ys
               : read_sheet(store, x.empty() ? of_sources(axis, rate) : std::vector{x}, /*required=*/true);
  if (!xs || !ys) return tl::unexpected{(ys ? xs : ys).error()};
  if (x.empty()) x = "traffic.*" + rate;
  if (y.empty()) y = "traffic.*" + latency;
  if (!by_value && xs->columns.size() == 1) x = xs->columns[0];
  if (ys->columns.size() == 1) y = ys->columns[0];

  ChartMaker maker{plan, along};
  for (std::size_t column = 0; column < ys->columns.size(); ++column) {
    if (auto added = add_column(maker, *xs, *ys, column, by_value); !added)
      return tl::unexpected{added.error()};
  }
  Chart chart{.x_name = x, .y_name = y, .lines = maker.lines()};
  if (by_value) chart.categories = axis.values;
  if (chart.lines.empty()) return fail("--plot", "no point that is ok has numbers for {} and {}", x, y);
  if (chart.lines.size() > kMostLines)
    return fail("--plot", "that would be {} lines, and {} can be told apart", chart.lines.size(), kMostLines);
  chart.logarithmic = is_latency(y) && spans_widely(chart.lines);
  return chart;
}

}  // namespace flitlab::sweep
