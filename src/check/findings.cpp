#include "check/findings.h"

#include <algorithm>

namespace flitlab::check {

void Findings::broken(const Rule& rule, fmt::string_view detail, fmt::format_args args) {
  broken(rule, fmt::vformat(detail, args));
}

void Findings::broken(const Rule& rule, std::string detail) {
  const auto excuse = std::ranges::find_if(excuses_, [&](const Excuse& one) {
    return one.count > 0 && one.way.value_or(way_) == way_ &&
           (one.rules.empty() || std::ranges::count(one.rules, &rule) > 0);
  });
  if (excuse != excuses_.end()) {
    --excuse->count;
    excused(excuse->kind, rule, excuse->cause);
  } else if (astray_) {
    excused(Excuse::Kind::kInjected, rule, "damage that its receiver could not detect");
  } else {
    ++tally_.violations;
    sink_({.at = now_, .way = way_, .rule = &rule, .detail = std::move(detail)});
  }
}

void Findings::excused(Excuse::Kind kind, const Rule& rule, std::string_view cause) {
  std::vector<Tally::Excused>& rows = tally_.excused;
  const auto row = std::ranges::find_if(
      rows, [&](const Tally::Excused& one) { return one.rule == &rule && one.cause == cause; });
  if (row == rows.end()) {
    rows.push_back({.kind = kind, .rule = &rule, .cause = std::string{cause}, .count = 1});
  } else {
    ++row->count;
  }
}

}  // namespace flitlab::check
