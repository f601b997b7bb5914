#pragma once

#include <string>
#include <string_view>

#include "formats/scenario/key.h"

/// Named values for the keys of a part, from embedded/profiles.toml. A `part` is "host", "switch", "retimer"
/// or "device".
namespace flitlab::formats::scenario {

KeyDoc profile_doc(std::string_view part);
/// The table of keys that `name` stands for.
Expected<const Node*> find_profile(std::string_view part, const Node& name);
/// A section of docs/scenario.md.
std::string profiles_reference();

/// Puts `profile` ahead of `keys`, so that any of those overrides it.
template <typename Target>
Keys<Target> with_profile(std::string_view part, const Keys<Target>& keys) {
  Keys<Target> all;
  all.add(profile_doc(part), [part = std::string{part}, keys](const Node& name, Target& target) {
    return find_profile(part, name).and_then([&](const Node* table) { return keys.read(*table, target); });
  });
  for (std::size_t i = 0; i < keys.docs().size(); ++i) all.add(keys.docs()[i], keys.readers()[i]);
  return all;
}

}  // namespace flitlab::formats::scenario
