#include "check/findings.h"

#include <algorithm>

namespace flitlab::check {

void Findings::broken(const Rule& rule, fmt::string_view detail, fmt::format_args args) {
  if (standing(rule) != Standing::kUnjudged) broken(rule, fmt::vformat(detail, args));
}

Findings::Standing Findings::standing(const Rule& rule) {
  Standing result = Standing::kJudged;
  for (const Concession& concession : concessions()) {
    if (!blind(concession.spot)) continue;
    if (std::ranges::count(concession.unjudged, &rule) > 0) {
      result = Standing::kUnjudged;
      lost_track_ = lost_track_ || concession.disorients;
    } else if (result == Standing::kJudged && std::ranges::count(concession.doubted, &rule) > 0) {
      result = Standing::kDoubted;
    }
  }
  return result;
}

void Findings::broken(const Mark& mark, const Rule& rule, std::string detail) {
  const Standing stands = standing(rule);
  if (stands == Standing::kUnjudged) return;
  if (trial_ != Trial::kNone) {
    trial_ = Trial::kFailed;
    return;
  }
  const auto excuse = std::ranges::find_if(excuses_, [&](const Excuse& one) {
    return one.count > 0 && one.way.value_or(mark.way) == mark.way &&
           (one.rules.empty() || std::ranges::count(one.rules, &rule) > 0);
  });
  if (excuse != excuses_.end()) {
    --excuse->count;
    excused(excuse->kind, rule, excuse->cause);
  } else if (astray_) {
    excused(Excuse::Kind::kInjected, rule, kUndetectedDamage);
  } else if (stands == Standing::kDoubted) {
    doubt(mark, rule, std::move(detail));
  } else {
    ++tally_.violations;
    sink_({mark.at, mark.way, &rule, std::move(detail), mark.line});
  }
}

void Findings::doubt(const Mark& mark, const Rule& rule, std::string detail) const {
  if (listeners_.on_doubt) listeners_.on_doubt({mark.at, mark.way, &rule, std::move(detail), mark.line});
}

void Findings::damaged(const Rule& rule, std::string detail) {
  if (!blind(BlindSpot::kUnknownProbe)) {
    broken(rule, std::move(detail));
    return;
  }
  ++tally_.damaged;
  doubt(mark_, rule, std::move(detail));
  lose_track();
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
