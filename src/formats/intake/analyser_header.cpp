#include "formats/intake/analyser_header.h"

#include <algorithm>
#include <map>

#include "formats/intake/words.h"
#include "formats/quantity.h"
#include "formats/text.h"

namespace flitlab::formats::intake {
namespace {

constexpr std::string_view kTimeHeading = "time unit:";
constexpr std::size_t kMostColumns = 20'000;

std::optional<unsigned> named_radix(std::string_view name) {
  const std::string lower = lower_case(name);
  if (lower.starts_with("hex")) return 16;
  if (lower.starts_with("bin")) return 2;
  if (lower.starts_with("oct")) return 8;
  if (lower.starts_with("unsigned") || lower.starts_with("signed") || lower.starts_with("dec")) return 10;
  return std::nullopt;
}

char find_delimiter(std::string_view line) {
  return std::ranges::max({',', ';', '\t'}, {}, [line](char c) { return std::ranges::count(line, c); });
}

/// One of Signal Tap's "Groups:", as in "rx[1..0] =, rx[1], rx[0], hex".
struct SignalGroup {
  std::size_t width = 0;
  std::optional<unsigned> radix;
};

void describe_columns(AnalyserHeader& header, const std::map<std::string, SignalGroup>& groups) {
  for (std::size_t i = 0; i < header.columns.size(); ++i) {
    Column& column = header.columns[i];
    if (column.signal == "sample in window") header.sample = i;
    if (column.signal == "gap" && header.sample) header.gap = i;
    if (const auto group = groups.find(column.heading); group != groups.end()) {
      column.radix = group->second.radix;
      if (!column.width) column.width = group->second.width;
    }
  }
  const std::string& first = header.columns.front().signal;
  if (first.starts_with(kTimeHeading))
    header.femtoseconds = parse_femtoseconds("1" + first.substr(kTimeHeading.size()));
}

}  // namespace

void split_cells(std::string_view line, char delimiter, Cells& cells) {
  cells.clear();
  while (!line.empty()) {
    const std::size_t start = std::min(line.find_first_not_of(' '), line.size() - 1);
    const std::size_t closing = line[start] == '"' ? line.find('"', start + 1) : std::string_view::npos;
    const std::size_t end = std::min(line.find(delimiter, closing < line.size() ? closing : 0), line.size());
    std::string_view cell = trimmed(line.substr(0, end));
    if (cell.size() >= 2 && cell.starts_with('"') && cell.ends_with('"'))
      cell = trimmed(cell.substr(1, cell.size() - 2));
    cells.push_back(cell);
    line.remove_prefix(std::min(end + 1, line.size()));
  }
  while (!cells.empty() && cells.back().empty()) cells.pop_back();
}

Expected<bool> AnalyserHeader::take_radixes(Cells cells) {
  const auto first = std::ranges::find_if(cells, [](std::string_view cell) { return !cell.empty(); });
  if (std::ranges::none_of(cells,
                           [](std::string_view cell) { return lower_case(cell).starts_with("radix"); })) {
    return false;
  }
  *first = trimmed(first->substr(first->find('-') + 1));
  if (gap && cells.size() + 1 == columns.size()) {
    cells.insert(std::next(cells.begin(), static_cast<std::ptrdiff_t>(*gap)), "unsigned");
  }
  if (cells.size() != columns.size()) {
    return fail("", "the radix row has {}, and the headings {}", counted(cells.size(), "cell"),
                columns.size());
  }
  for (std::size_t i = 0; i < cells.size(); ++i) columns[i].radix = named_radix(cells[i]);
  return true;
}

std::optional<Format> analyser_of(std::string_view line) {
  if (line.starts_with('#') || line.starts_with("//")) return std::nullopt;
  const std::string start = lower_case(line.substr(0, 256));
  if (start.find("sample in buffer") != std::string::npos) return Format::kIla;
  if (start.find(kTimeHeading) != std::string::npos) return Format::kSignalTap;
  return std::nullopt;
}

Expected<AnalyserHeader> read_analyser_header(Lines& lines, std::string_view data_column) {
  const std::string wanted = Column{data_column}.signal;
  // A title may mention the data column, so the analyser's own heading is waited for if there is one.
  const bool marked = std::ranges::any_of(head_lines(lines), [](std::string_view line) {
    return analyser_of(line) || line.starts_with("Groups:") || line.starts_with("Signal Legend:");
  });
  std::map<std::string, SignalGroup> groups;
  Cells cells;
  while (const auto line = lines.next()) {
    AnalyserHeader header{.line = lines.number(), .delimiter = find_delimiter(*line)};
    split_cells(*line, header.delimiter, cells);
    if (cells.size() > kMostColumns)
      return fail(lines.where(header.line), "there are over {} columns", kMostColumns);
    if (cells.size() > 2 && cells[0].ends_with('=') && groups.size() < kMostColumns) {
      groups[std::string{trimmed(cells[0].substr(0, cells[0].size() - 1))}] = {cells.size() - 2,
                                                                               named_radix(cells.back())};
      continue;
    }
    for (const std::string_view cell : cells) header.columns.emplace_back(cell);
    const auto is_data = [&](const Column& column) {
      return !wanted.empty() && column.signal.ends_with(wanted);
    };
    if (cells.empty() || (marked ? !analyser_of(*line) : std::ranges::none_of(header.columns, is_data)))
      continue;
    describe_columns(header, groups);
    return header;
  }
  if (const auto status = lines.status(); !status) return tl::unexpected{status.error()};
  return fail(lines.name(), "no row of headings has 'Sample in Buffer' or 'time unit:'{}",
              marked || wanted.empty() ? "" : ", or the column " + quote(data_column));
}

}  // namespace flitlab::formats::intake
