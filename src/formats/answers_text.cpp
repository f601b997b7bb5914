#include <fmt/format.h>

#include "base/ids.h"
#include "formats/answers.h"
#include "formats/quantity.h"
#include "formats/table.h"

namespace flitlab::formats {
namespace {

struct TextOfValue {
  std::string operator()(std::monostate /*none*/) const { return "-"; }
  std::string operator()(bool on) const { return on ? "yes" : "no"; }
  std::string operator()(std::uint64_t count) const { return fmt::to_string(count); }
  std::string operator()(double real) const { return fmt::format("{:.4g}", real); }
  std::string operator()(const std::string& text) const { return text.empty() ? "-" : text; }
  std::string operator()(mgmt::client::Hex value) const { return fmt::format("{:#x}", raw(value)); }
  std::string operator()(mgmt::client::Size value) const { return format_bytes(raw(value)); }
};

std::string fields_text(const mgmt::client::Row& fields) {
  Table table{{"field", "value"}, 2};
  for (const auto& [name, value] : fields) table.add({name, std::visit(TextOfValue{}, value)});
  return table.text();
}

std::string rows_text(const mgmt::client::Answer& answer) {
  if (answer.rows.empty()) return answer.list.empty() ? "" : fmt::format("no {}\n\n", answer.list);
  std::vector<std::string> headings;
  for (const mgmt::client::Cell& cell : answer.rows.front()) headings.push_back(cell.name);
  Table table{headings, headings.size()};
  for (const mgmt::client::Row& row : answer.rows) {
    std::vector<std::string> cells;
    for (const mgmt::client::Cell& cell : row) cells.push_back(std::visit(TextOfValue{}, cell.value));
    table.add(cells);
  }
  return table.text();
}

}  // namespace

std::string to_text(const mgmt::client::Answers& answers) {
  std::string text;
  for (const mgmt::client::Answer& answer : answers) {
    const std::string tables = fields_text(answer.fields) + rows_text(answer);
    text += fmt::format("EID {}:{}", answer.eid, tables.empty() ? " done\n" : '\n' + tables);
  }
  return text;
}

}  // namespace flitlab::formats
