#include <nlohmann/json.hpp>

#include "verify/explore/report.h"

namespace flitlab::explore {
namespace {

using Json = nlohmann::ordered_json;

Json link_json(const Setup& setup) {
  return {{"flit", setup.flit256 ? "256b" : "68b"}, {"vlsms", setup.vlsms}};
}

Json search_json(const Outcome& outcome) {
  const Bound& bound = outcome.setup.bound;
  Json entry = link_json(outcome.setup);
  entry["requests"] = bound.requests ? Json(*bound.requests) : Json(nullptr);
  entry["faults"] = bound.faults;
  entry["in_flight"] = bound.in_flight;
  entry["states"] = outcome.states;
  entry["complete"] = outcome.complete;
  entry["resolution_rows"] = outcome.resolution_rows;
  return entry;
}

Json counterexample_json(const Setup& setup, const Counterexample& found) {
  Json entry = link_json(setup);
  entry["check"] = name(found.check);
  entry["steps"] = found.ladder.steps();
  if (found.repeats_from) entry["repeats_from"] = *found.repeats_from;
  for (const Ladder::Rung& rung : found.ladder.rungs()) {
    entry["ladder"].push_back(
        {{"step", rung.step}, {"side", rung.side == kDsp ? "dsp" : "usp"}, {"text", rung.text}});
  }
  return entry;
}

}  // namespace

std::string to_json(std::span<const Outcome> outcomes) {
  Json searches = Json::array();
  Json counterexamples = Json::array();
  std::size_t states = 0;
  for (const Outcome& outcome : outcomes) {
    states += outcome.states;
    searches.push_back(search_json(outcome));
    for (const Counterexample& found : outcome.counterexamples)
      counterexamples.push_back(counterexample_json(outcome.setup, found));
  }
  const Json document{{"format", 1},
                      {"ok", clean(outcomes)},
                      {"states", states},
                      {"searches", searches},
                      {"counterexamples", counterexamples}};
  return document.dump(2) + '\n';
}

}  // namespace flitlab::explore
