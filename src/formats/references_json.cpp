// The two generated references, as data.

#include <nlohmann/json.hpp>

#include "base/rules/catalogue.h"
#include "formats/rules.h"
#include "formats/scenario.h"
#include "formats/scenario/draft.h"

namespace flitlab::formats {
namespace {

using Json = nlohmann::ordered_json;

Json json_of(std::span<const scenario::KeyDoc> keys) {
  Json object = Json::object();
  for (const scenario::KeyDoc& key : keys) {
    Json& entry = object[key.name] = {{"values", key.values},
                                      {"default", key.fallback.empty() ? Json{} : Json(key.fallback)},
                                      {"about", key.about}};
    if (!key.fields.empty()) entry["keys"] = json_of(key.fields);
  }
  return object;
}

std::string document(const char* name, const Json& body) {
  return Json{{"format", 1}, {name, body}}.dump(2) + '\n';
}

}  // namespace

std::string scenario_reference_json() { return document("keys", json_of(scenario::scenario_keys().docs())); }

std::string rule_reference_json() {
  Json rules = Json::object();
  for (const rules::Chapter& chapter : rules::kCatalogue) {
    for (const Rule* rule : chapter.rules) {
      rules[std::string{rule->id}] = {{"clause", rule->clause}, {"text", rule->text}};
    }
  }
  return document("rules", rules);
}

}  // namespace flitlab::formats
