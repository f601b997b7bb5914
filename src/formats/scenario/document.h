#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "base/error.h"

namespace flitlab::formats::scenario {

/// A TOML value that knows where it was written, be it in a file or on the command line.
struct Node {
  struct List {};
  struct Table {};

  std::string name;   ///< Its key, or its index in a list.
  std::string path;   ///< "link.up.width".
  std::string where;  ///< "pooling.toml:12" or "--set link.up.width=3".
  std::variant<Table, List, bool, std::int64_t, double, std::string> value;
  std::vector<Node> children;  ///< In the order of the file.
  bool made_by_set = false;    ///< A table that only the path of a `--set` speaks of.

  template <typename T>
  [[nodiscard]] const T* as() const {
    return std::get_if<T>(&value);
  }

  [[nodiscard]] const Node* find(std::string_view key) const;
  /// What to blame for `key`: its value, or this table if the key has its default.
  [[nodiscard]] const Node& at(std::string_view key) const;
  /// Briefly, for messages: 3, "fast", a list.
  [[nodiscard]] std::string describe() const;

  template <typename... Args>
  [[nodiscard]] tl::unexpected<Error> refuse(fmt::format_string<Args...> cause, Args&&... args) const {
    return fail(where, "{}{}{}", path, path.empty() ? "" : ": ",
                fmt::format(cause, std::forward<Args>(args)...));
  }
};

Expected<Node> parse_document(std::string_view text, const std::string& file);

/// Applies one PATH=VALUE, making the tables on the way. VALUE is read as TOML, or else as text.
Expected<> apply_setting(Node& document, std::string_view setting);

}  // namespace flitlab::formats::scenario
