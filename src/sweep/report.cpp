#include "sweep/report.h"

#include <algorithm>
#include <cmath>

#include "formats/quantity.h"
#include "formats/table.h"
#include "formats/text.h"
#include "sweep/json.h"

namespace flitlab::sweep {
namespace {

using formats::grouped;

constexpr std::size_t kMostRowsShown = 100;
constexpr std::size_t kMostFailuresShown = 10;

bool has_failed(const Sheet::Row& row) { return row.status != "ok"; }
std::size_t failures_of(const Sheet& sheet) {
  return static_cast<std::size_t>(std::ranges::count_if(sheet.rows, has_failed));
}

std::vector<std::string> axis_names(const Plan& plan) {
  std::vector<std::string> names(plan.axes.size());
  std::ranges::transform(plan.axes, names.begin(), &Axis::name);
  return names;
}

/// Shorter, to keep the table narrow.
std::string heading_of(std::string_view column) {
  constexpr std::string_view kUsual = "traffic.";
  return std::string{column.substr(column.starts_with(kUsual) ? kUsual.size() : 0)};
}

std::string rounded(const Sheet::Cell& cell) {
  if (!cell.number || cell.text.find_first_of(".e") == std::string::npos) return cell.text;
  return std::abs(*cell.number) >= 1 ? fmt::format("{:.2f}", *cell.number)
                                     : fmt::format("{:.3g}", *cell.number);
}

std::string table_of(const Plan& plan, const Sheet& sheet) {
  std::vector<std::string> headings = axis_names(plan);
  headings.emplace_back("Status");
  for (const std::string& column : sheet.columns) headings.push_back(heading_of(column));
  formats::Table table{headings, plan.axes.size() + 1};
  for (const Sheet::Row& row : std::span{sheet.rows}.first(std::min(sheet.rows.size(), kMostRowsShown))) {
    std::vector<std::string> cells = plan.values_of(row.point);
    cells.push_back(row.status);
    for (const Sheet::Cell& cell : row.cells) cells.push_back(rounded(cell));
    table.add(cells);
  }
  if (sheet.rows.size() <= kMostRowsShown) return table.text();
  return table.text() + fmt::format("Those are the first {} points; --csv writes all.\n", kMostRowsShown);
}

std::string failure_lines(const Plan& plan, const Sheet& sheet) {
  std::string text;
  std::size_t shown = 0;
  for (const Sheet::Row& row : sheet.rows) {
    if (!has_failed(row) || ++shown > kMostFailuresShown) continue;
    std::string point;
    const std::vector<std::string> values = plan.values_of(row.point);
    for (std::size_t axis = 0; axis < values.size(); ++axis)
      point += fmt::format("{}{}={}", axis > 0 ? " " : "", plan.axes[axis].name(), values[axis]);
    text += formats::printable(fmt::format("{}: {}", point, row.message)) + '\n';
  }
  return text;
}

std::string csv_field(std::string_view text) {
  const bool formula = text.find_first_of("=+-@\t\r") == 0 && !formats::parse_number(text);
  std::string field = formula ? "'" : "";
  for (const char letter : text) field.append(letter == '"' ? 2 : 1, letter);
  return field.find_first_of("\",;\t\r\n") == std::string::npos ? field : '"' + field + '"';
}

std::string csv_line(const std::vector<std::string>& fields) {
  std::string line;
  for (const std::string& field : fields) line += csv_field(field) + ',';
  line.pop_back();
  return line + "\r\n";
}

Json json_of(const Plan& plan, const Sheet& sheet, const Sheet::Row& row) {
  Json point{{"point", row.point},
             {"values", Json::object()},
             {"status", row.status},
             {"message", has_failed(row) ? Json(row.message) : Json()},
             {"figures", Json::object()}};
  const std::vector<std::string> values = plan.values_of(row.point);
  for (std::size_t axis = 0; axis < values.size(); ++axis)
    point["values"][plan.axes[axis].name()] = values[axis];
  for (std::size_t column = 0; column < sheet.columns.size(); ++column) {
    const auto& [text, number] = row.cells[column];
    if (!text.empty()) point["figures"][sheet.columns[column]] = number ? Json::parse(text) : Json(text);
  }
  return point;
}

}  // namespace

bool is_ok(const Plan& plan, const Sheet& sheet) {
  return sheet.rows.size() == plan.points() && failures_of(sheet) == 0;
}

std::string to_text(const Store& store, const Sheet& sheet) {
  const Plan& plan = store.plan();
  std::string text = (plan.is_random() ? "" : table_of(plan, sheet)) + failure_lines(plan, sheet);
  if (plan.is_random())
    text += fmt::format("Coverage: {} of {} reachable bins.\n", std::ranges::count(sheet.hit, true),
                        sheet.hit.size());
  return text + fmt::format("{} has {} of {} points, of which {} failed.\n", formats::printable(store.path()),
                            grouped(sheet.rows.size()), grouped(plan.points()), grouped(failures_of(sheet)));
}

std::string to_json(const Store& store, const Sheet& sheet) {
  const Plan& plan = store.plan();
  Json document{{"format", 1},
                {"ok", is_ok(plan, sheet)},
                {"points", plan.points()},
                {"ended", sheet.rows.size()},
                {"failed", failures_of(sheet)},
                {"results", Json::array()}};
  for (const Sheet::Row& row : sheet.rows) {
    if (!plan.is_random() || has_failed(row)) document["results"].push_back(json_of(plan, sheet, row));
  }
  if (plan.is_random()) {
    Json holes = Json::array();
    for (std::size_t bin = 0; bin < plan.bins.size(); ++bin) {
      if (!sheet.hit[bin]) holes.push_back(plan.bins[bin]);
    }
    document["coverage"] = {
        {"hit", plan.bins.size() - holes.size()}, {"total", plan.bins.size()}, {"holes", holes}};
  }
  return document.dump(2, ' ', /*ensure_ascii=*/true, Json::error_handler_t::replace) + '\n';
}

std::string to_csv(const Plan& plan, const Sheet& sheet) {
  std::vector<std::string> fields = axis_names(plan);
  fields.insert(fields.end(), {"status", "message"});
  fields.insert(fields.end(), sheet.columns.begin(), sheet.columns.end());
  std::string csv = csv_line(fields);
  for (const Sheet::Row& row : sheet.rows) {
    fields = plan.values_of(row.point);
    fields.insert(fields.end(), {row.status, row.message});
    for (const Sheet::Cell& cell : row.cells) fields.push_back(cell.text);
    csv += csv_line(fields);
  }
  return csv;
}

}  // namespace flitlab::sweep
