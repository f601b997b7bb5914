#pragma once

#include <functional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "base/error.h"
#include "formats/scenario/document.h"

namespace flitlab::formats::scenario {

/// What the reference, and the messages about a wrong or missing key, say of a key.
struct KeyDoc {
  std::string name;
  std::string values;
  std::string fallback;  ///< The default. Empty: the key is required.
  std::string about;
  std::vector<KeyDoc> fields;  ///< If its value is a table, or several.
  bool named = false;          ///< It holds tables that the user names.
};

/// A kind of value. `types.h` has them.
template <typename T>
struct Type {
  std::string values;  ///< Completes "expected ...".
  std::function<Expected<>(const Node&, T&)> read;
  std::function<std::string(const T&)> show;  ///< As a default. Empty text for a value that cannot be one.
  std::vector<KeyDoc> fields;
  bool named = false;
};

/// Refuses the first key of `table` that is not `known`, and then the first required one that is missing.
Expected<> check_keys(const Node& table, std::span<const KeyDoc> known);

/// The keys of one TOML table, which fill a `Target`. They are read in the order of their declaration.
template <typename Target>
class Keys {
 public:
  using Reader = std::function<Expected<>(const Node&, Target&)>;

  Keys& add(KeyDoc doc, Reader reader) {
    docs_.push_back(std::move(doc));
    readers_.push_back(std::move(reader));
    return *this;
  }

  /// The key's default is that of `member`.
  template <typename T>
  Keys& add(const char* name, T Target::* member, const Type<T>& type, const char* about) {
    return add(
        {name, type.values, type.show(Target{}.*member), about, type.fields, type.named},
        [member, read = type.read](const Node& node, Target& target) { return read(node, target.*member); });
  }

  /// Takes in the keys of a member as keys of this table. Given several members, each key sets them all.
  template <typename Part, typename... Members>
  Keys& include(const Keys<Part>& keys, Members... members) {
    for (std::size_t i = 0; i < keys.docs().size(); ++i) {
      add(keys.docs()[i], [read = keys.readers()[i], members...](const Node& node, Target& target) {
        Expected<> done;
        ((done = read(node, target.*members)), ...);
        return done;
      });
    }
    return *this;
  }

  Expected<> read(const Node& table, Target& target) const {
    if (!table.as<Node::Table>()) return table.refuse("expected a table, not {}", table.describe());
    for (std::size_t i = 0; i < docs_.size(); ++i) {
      const Node* value = table.find(docs_[i].name);
      if (!value) continue;
      if (auto done = readers_[i](*value, target); !done) return done;
    }
    return check_keys(table, docs_);
  }

  [[nodiscard]] const std::vector<KeyDoc>& docs() const { return docs_; }
  [[nodiscard]] const std::vector<Reader>& readers() const { return readers_; }

 private:
  std::vector<KeyDoc> docs_;
  std::vector<Reader> readers_;
};

}  // namespace flitlab::formats::scenario
