#include "sweep/chart.h"

#include <algorithm>
#include <map>

#include "sweep/sheet.h"

namespace flitlab::sweep {
namespace {

constexpr std::size_t kMostLines = 24;

bool sets_load(const Axis& axis) {
  return axis.name().starts_with("traffic.") &&
         (axis.name().ends_with(".offered") || axis.name().ends_with(".outstanding"));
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
void add_rows(ChartMaker& maker, const Sheet& xs, const Sheet& ys, bool by_value) {
  for (const Sheet::Row& row : ys.rows) {
    const auto same = std::ranges::lower_bound(xs.rows, row.point, {}, &Sheet::Row::point);
    const std::optional<double> at = by_value || same->cells.empty() ? std::nullopt : same->cells[0].number;
    for (std::size_t column = 0; column < row.cells.size(); ++column) {
      if (row.status == "ok" && row.cells[column].number && (by_value || at))
        maker.add(row.point, row.cells.size() > 1 ? ys.columns[column] : "", at, *row.cells[column].number);
    }
  }
}

}  // namespace

Expected<Chart> chart_of(const Store& store, std::string x, std::string y) {
  const Plan& plan = store.plan();
  const std::size_t along = axis_along(plan, x);
  const Axis& axis = plan.axes[along];
  const std::string source = sets_load(axis) ? axis.name().substr(0, axis.name().rfind('.')) : "traffic.*";
  if (x.empty()) x = sets_load(axis) ? source + ".gb_per_s" : axis.name();
  if (y.empty()) y = source + ".read_latency_ns.mean";

  const bool by_value = std::ranges::count(axis.keys, x) > 0;
  const Expected<Sheet> ys = read_sheet(store, {y}, /*required=*/true);
  const Expected<Sheet> xs = by_value ? ys : read_sheet(store, {x}, /*required=*/true);
  if (!xs || !ys) return tl::unexpected{(ys ? xs : ys).error()};
  if (!by_value && xs->columns.size() > 1) return fail("--x " + x, "that is more than one figure");

  ChartMaker maker{plan, along};
  add_rows(maker, *xs, *ys, by_value);
  Chart chart{.x_name = x, .y_name = ys->columns.size() == 1 ? ys->columns[0] : y, .lines = maker.lines()};
  if (by_value) chart.categories = axis.values;
  if (chart.lines.empty()) return fail("--plot", "no point that is ok has numbers for {} and {}", x, y);
  if (chart.lines.size() > kMostLines)
    return fail("--plot", "that would be {} lines, and {} can be told apart", chart.lines.size(), kMostLines);
  return chart;
}

}  // namespace flitlab::sweep
