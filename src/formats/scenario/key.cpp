#include "formats/scenario/key.h"

#include <algorithm>

#include "formats/text.h"

namespace flitlab::formats::scenario {

Expected<> check_keys(const Node& table, std::span<const KeyDoc> known) {
  for (const Node& child : table.children) {
    if (std::ranges::find(known, child.name, &KeyDoc::name) != known.end()) continue;
    std::vector<std::string> names;
    for (const KeyDoc& key : known) names.push_back(key.name);
    return fail(child.where, "unknown key '{}'{}{}; {}", child.name, table.path.empty() ? "" : " in ",
                table.path, names.empty() ? "this table takes no keys" : suggestion(child.name, names));
  }
  for (const KeyDoc& key : known) {
    if (key.fallback.empty() && !table.find(key.name)) {
      return table.refuse("the key '{}' is missing; expected {}", key.name, key.values);
    }
  }
  return {};
}

}  // namespace flitlab::formats::scenario
