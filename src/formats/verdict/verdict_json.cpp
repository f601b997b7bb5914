#include <cmath>
#include <nlohmann/json.hpp>

#include "formats/results.h"
#include "formats/verdict/verdict.h"

namespace flitlab::formats::verdict {
namespace {

using Json = nlohmann::ordered_json;

template <typename T, typename Spell>
Json or_null(const std::optional<T>& value, const Spell& spell) {
  return value ? Json(spell(*value)) : Json{};
}

/// The counts and the ladder, exactly as a run has them.
Json traces_json(const Verdict& verdict) {
  Traces traces{.checks = {Traces::Check::of("link", verdict.tally)}};
  if (verdict.ladder) traces.ladders.emplace_back(*verdict.ladder).link = "link";
  Json object = Json::parse(formats::to_json(fabric::Results{}, traces))["links"]["link"];
  for (std::size_t i = 0; verdict.ladder && verdict.ladder->by_line && i < verdict.ladder->steps.size();
       ++i) {
    object["ladder"][i]["at_ns"] = nullptr;
    object["ladder"][i]["line"] = verdict.ladder->steps[i].at.time_since_epoch().count();
  }
  return object;
}

Json link_json(const Verdict& verdict) {
  const Outcome& outcome = verdict.outcome;
  const auto named = [](auto value) { return phy::name(value); };
  const auto rate = [](phy::Rate value) {
    return value == phy::Rate::k2_5 ? Json(2.5) : Json(std::lround(phy::gigatransfers(value)));
  };
  Json link{{"state", or_null(outcome.up, [](bool up) { return up ? "up" : "down"; })},
            {"mode", or_null(outcome.mode, named)},
            {"flit", or_null(outcome.flit, named)},
            {"rate", or_null(outcome.rate, rate)},
            {"width", or_null(outcome.width, std::identity{})},
            {"sync_header_bypass", or_null(outcome.sync_header_bypass, std::identity{})},
            {"why", outcome.why}};
  link.update(traces_json(verdict));
  const check::Unanswered& open = verdict.unanswered;
  link["unanswered"] = {{"count", open.count},
                        {"oldest_line", open.count > 0 ? Json(open.oldest_line) : Json{}}};
  return link;
}

Json findings_json(const Verdict& verdict, const Sample<Verdict::Finding>& findings, bool certain) {
  Json list = Json::array();
  for (const Verdict::Finding& finding : findings.items) {
    list.push_back(
        {{"rule", finding.rule->id},
         {"where", verdict.link},
         {"file", finding.file},
         {"line", finding.line},
         {"at_ns", or_null(finding.at, [](Instant at) { return nanoseconds(at.time_since_epoch()); })},
         {"direction", finding.way == Direction::kDown ? "down" : "up"},
         {"message", certain ? sentence(finding) : finding.detail}});
  }
  return list;
}

}  // namespace

std::string to_json(const Verdict& verdict) {
  Json not_judged = Json::array();
  for (const check::Concession& concession : verdict.concessions) {
    not_judged.push_back({{"cause", concession.id},
                          {"reason", concession.reason},
                          {"rules", unjudged_rules(verdict, concession)}});
  }
  Json bad_lines = Json::array();
  for (const auto& [where, cause] : verdict.bad_lines.items)
    bad_lines.push_back({{"where", where}, {"cause", cause}});
  Json document{{"format", 1}, {"ok", verdict.ok()}};
  document["links"][verdict.link] = link_json(verdict);
  document["violations"] = findings_json(verdict, verdict.violations, true);
  document["doubts"] = findings_json(verdict, verdict.doubts, false);
  document["not_judged"] = not_judged;
  document["bad_lines"] = bad_lines;
  document["notes"] = verdict.notes;
  return document.dump(2, ' ', /*ensure_ascii=*/true, Json::error_handler_t::replace) + '\n';
}

}  // namespace flitlab::formats::verdict
