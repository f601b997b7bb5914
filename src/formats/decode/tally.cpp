#include "formats/decode/tally.h"

#include <algorithm>

#include "formats/table.h"
#include "formats/text.h"

namespace flitlab::formats::decode {

std::string Tally::Count::name() const {
  if (group.empty() && kind.empty()) return "unknown";
  return fmt::format("{}{}{}", group, group.empty() || kind.empty() ? "" : " ", kind);
}

void Tally::count(std::vector<Count>& counts, const Record& record) {
  // Names are literals, so their addresses nearly always settle it.
  const auto same = [](std::string_view a, std::string_view b) {
    return a.size() == b.size() && (a.data() == b.data() || a == b);
  };
  for (Count& entry : counts) {
    if (!same(entry.kind, record.kind) || !same(entry.group, record.group)) continue;
    ++entry.times;
    return;
  }
  counts.push_back({record.group, record.kind, 1});
}

void Tally::add(const Record& record) {
  ++records_;
  count(kinds_, record);
  if (record.problems.empty()) return;
  if (!record.ok()) ++bad_;
  for (const Problem& problem : record.problems) {
    const auto sort = std::ranges::find_if(problems_, [&](const Sort& seen) {
      return seen.first.error == problem.error && seen.first.sort == problem.sort;
    });
    if (sort == problems_.end()) {
      problems_.push_back({problem, record.origin.line, 1});
    } else {
      ++sort->times;
    }
  }
}

void Tally::add_messages(const Record& record) {
  for (const Record& message : record.messages) count(messages_, message);
}

Node Tally::node() const {
  Node summary;
  summary.number("records", records_);
  summary.number("bad", bad_);
  for (const auto* counts : {&kinds_, &messages_}) {
    Node& list = summary.list(counts == &kinds_ ? "kinds" : "messages");
    for (const Count& entry : *counts) {
      Node& row = list.object({});
      row.text("name", entry.name());
      row.number("count", entry.times);
    }
  }
  for (const bool error : {true, false}) {
    Node& list = summary.list(error ? "errors" : "warnings");
    for (const Sort& sort : problems_) {
      if (sort.first.error != error) continue;
      Node& row = list.object({});
      row.number("count", sort.times);
      row.number("first_line", sort.line);
      row.text("first", sort.first.text);
    }
  }
  return summary;
}

std::string Tally::text(bool in_full) const {
  std::string text;
  for (const auto* counts : {&kinds_, &messages_}) {
    Table table{{counts == &kinds_ ? "record" : "message", "count"}, 1};
    for (const Count& entry : *counts) table.add({entry.name(), grouped(entry.times)});
    if (in_full) text += table.text();
  }
  text += fmt::format("{} record{}, {} bad\n", grouped(records_), records_ == 1 ? "" : "s", grouped(bad_));
  for (const Sort& sort : problems_) {
    if (!in_full && (!sort.first.error || records_ == 1)) continue;
    const std::string more = sort.times == 1 ? "" : fmt::format(" and {} more", grouped(sort.times - 1));
    text += fmt::format("  {} on line {}{}: {}\n", sort.first.error ? "ERROR" : "warning", sort.line, more,
                        printable(sort.first.text));
  }
  return text;
}

}  // namespace flitlab::formats::decode
