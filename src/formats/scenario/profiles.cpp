#include "formats/scenario/profiles.h"

#include <fmt/format.h>

#include <vector>

#include "base/embedded.h"
#include "formats/text.h"

namespace flitlab::formats::scenario {
namespace {

const Node& all_profiles() {
  static const Node document =
      parse_document(embedded_file("formats/scenario/embedded/profiles.toml"), "profiles.toml").value();
  return document;
}

std::string profile_names(std::string_view part) {
  std::vector<std::string> names;
  for (const Node& profile : all_profiles().at(part).children)
    names.push_back(fmt::format("\"{}\"", profile.name));
  return either(names);
}

}  // namespace

KeyDoc profile_doc(std::string_view part) {
  return {.name = "profile",
          .values = profile_names(part),
          .fallback = "none",
          .about = "[Published timing](#profiles). A key that is given overrides it."};
}

Expected<const Node*> find_profile(std::string_view part, const Node& name) {
  const auto* text = name.as<std::string>();
  if (const Node* profile = text ? all_profiles().at(part).find(lower_case(*text)) : nullptr)
    return &profile->at("keys");
  return name.refuse("expected {}, not {}", profile_names(part), name.describe());
}

std::string profiles_reference() {
  std::string text = R"(
## Profiles

A profile gives values to some keys of a part, and leaves its links alone. [Accuracy](accuracy.md) has the sources in full,
and tells which values are fitted.

| Part | `profile` | Kind | Source | Keys |
|---|---|---|---|---|
)";
  for (const Node& part : all_profiles().children) {
    for (const Node& profile : part.children) {
      std::vector<std::string> keys;
      for (const Node& key : profile.at("keys").children)
        keys.push_back(fmt::format("`{} = {}`", key.name, key.describe()));
      text += fmt::format("| {} | `\"{}\"` | {} | {} | {} |\n", part.name, profile.name,
                          std::get<std::string>(profile.at("kind").value),
                          std::get<std::string>(profile.at("source").value), fmt::join(keys, ", "));
    }
  }
  return text;
}

}  // namespace flitlab::formats::scenario
