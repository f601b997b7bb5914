#include "cli/sweep/view.h"

#include <filesystem>

#include "formats/file.h"
#include "formats/text.h"
#include "sweep/chart.h"
#include "sweep/report.h"

namespace flitlab::cli {
namespace {

Expected<> write_beside(const sweep::Store& store, const std::string& path, const std::string& text) {
  std::error_code absent;
  if (std::filesystem::equivalent(path, store.path(), absent))
    return fail(path, "that is the sweep's own file");
  return formats::write_file(path, text);
}

}  // namespace

std::vector<Argument> SweepView::arguments() {
  return {
      {"--column", "FIGURE", "Show this, as traffic.*.reads or links.up; may be repeated", &columns},
      {"--csv", "FILE", "Write a row for each point", &csv},
      {"--plot", "FILE", "Draw a chart in SVG: latency against load, unless --x and --y say otherwise",
       &plot},
      {"--x", "KEY|FIGURE", "Across the chart", &x},
      {"--y", "FIGURE", "Up the chart", &y},
      {"--json", "", "Print one JSON document", &json},
  };
}

Expected<> SweepView::check_usage() const {
  if (plot.empty() && !(x.empty() && y.empty())) return fail("--x, --y", "these need --plot");
  if (csv == "-" || plot == "-") return fail("--csv, --plot", "these need the name of a file");
  if (!csv.empty() && csv == plot) return fail("--csv, --plot", "these need a file each");
  const std::string ending = formats::lower_case(std::filesystem::path{plot}.extension().string());
  if (!ending.empty() && ending != ".svg")
    return fail("--plot " + plot, "the chart is SVG; end its name in .svg");
  return {};
}

Expected<Exit> SweepView::show(const sweep::Store& store) const {
  const auto sheet = [&](bool all) {
    if (!columns.empty()) return read_sheet(store, columns, /*required=*/true);
    if (all) return read_sheet(store, {"traffic", "simulations", "check", "scenario"}, /*required=*/false);
    return read_sheet(
        store, {"traffic.*.gb_per_s", "traffic.*.read_latency_ns.mean", "traffic.*.read_latency_ns.p99"},
        /*required=*/false);
  };
  return sheet(json).and_then([&](const sweep::Sheet& shown) {
    Expected<> done = print(json ? to_json(store, shown) : to_text(store, shown));
    if (done && !csv.empty()) {
      done = sheet(true).and_then(
          [&](const auto& all) { return write_beside(store, csv, to_csv(store.plan(), all)); });
    }
    if (done && !plot.empty()) {
      done = chart_of(store, x, y).and_then([&](const auto& chart) {
        return write_beside(store, plot, to_svg(chart));
      });
    }
    return done.map([&] { return is_ok(store.plan(), shown) ? Exit::kOk : Exit::kFailure; });
  });
}

}  // namespace flitlab::cli
