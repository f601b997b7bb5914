#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/time.h"
#include "formats/scenario/key.h"
#include "formats/text.h"
#include "link/phy/config.h"

/// The kinds of value that a key can take.
namespace flitlab::formats::scenario {

/// A name of another part, kept with its place in the file until all the parts are known.
struct Reference {
  std::string name;
  const Node* node = nullptr;
};

/// One `[kind.NAME]` table.
template <typename T>
struct Named {
  const Node* node = nullptr;
  T value;
};

Type<bool> boolean();
Type<double> real(double min, double max);
Type<Duration> duration(Duration min, Duration max);
/// In bytes.
Type<std::uint64_t> size(std::uint64_t min, std::uint64_t max);
Type<double> bandwidth();
/// A bandwidth, or none for "unlimited".
Type<std::optional<double>> bandwidth_limit();
Type<double> watts();
Type<phy::Rate> rate();
Type<unsigned> width();
/// A list of lane numbers, as a mask.
Type<std::uint32_t> lane_set();
Type<unsigned> granularity();
Type<unsigned> integer_among(const std::vector<unsigned>& allowed);
/// `what` is "a host", say.
Type<Reference> name_of(std::string_view what);

/// 1e6 is a whole number too.
std::optional<std::int64_t> whole_number(const Node& node);
/// Refuses anything but tables, too many, and a name that a path, a port number or a terminal would misread.
Expected<> check_named_tables(const Node& node);
/// A slip in the path of `--set` makes a new part, which then lacks a key. Says so, if that is the `error`.
void hint_at_misspelt_name(const Node& parts, const Node& part, Error& error);

/// Builds a Type from a function that gives none for a value it does not take.
template <typename T, typename Parse, typename Show>
Type<T> scalar(const std::string& values, const Parse& parse, const Show& show) {
  const auto read = [values, parse](const Node& node, T& target) -> Expected<> {
    const std::optional<T> value = parse(node);
    if (!value) return node.refuse("expected {}, not {}", values, node.describe());
    target = *value;
    return {};
  };
  return {values, read, show};
}

template <typename T = unsigned>
Type<T> integer(std::int64_t min, std::int64_t max) {
  return scalar<T>(
      min == max ? fmt::to_string(min) : fmt::format("a whole number from {} to {}", min, max),
      [min, max](const Node& node) {
        const auto value = whole_number(node);
        return value && *value >= min && *value <= max ? std::optional{static_cast<T>(*value)} : std::nullopt;
      },
      [](T value) { return fmt::format("`{}`", value); });
}

/// One of some words, in either case.
template <typename T>
Type<T> choice(const std::vector<std::pair<std::string_view, T>>& choices) {
  using Choice = std::pair<std::string_view, T>;
  std::vector<std::string> words;
  words.reserve(choices.size());
  for (const Choice& entry : choices) words.push_back(fmt::format("\"{}\"", entry.first));
  return scalar<T>(
      either(words),
      [choices](const Node& node) {
        const auto* text = node.as<std::string>();
        const auto found = std::ranges::find_if(choices, [&](const Choice& entry) {
          return text && lower_case(*text) == lower_case(entry.first);
        });
        return found == choices.end() ? std::nullopt : std::optional{found->second};
      },
      [choices](T value) {
        return fmt::format("`\"{}\"`", std::ranges::find(choices, value, &Choice::second)->first);
      });
}

/// `absent` tells the reference what it means to leave the key out.
template <typename T>
Type<std::optional<T>> optional(const Type<T>& type, const char* absent) {
  return {
      type.values,
      [read = type.read](const Node& node, std::optional<T>& target) { return read(node, target.emplace()); },
      [show = type.show, absent](const std::optional<T>& value) { return value ? show(*value) : absent; },
      type.fields};
}

/// With a `min` above zero the key is required. `values` describes the whole list.
template <typename T>
Type<std::vector<T>> list(const Type<T>& item, std::size_t min, std::size_t max, const std::string& values) {
  const auto read = [read_item = item.read, min, max, values](const Node& node,
                                                              std::vector<T>& items) -> Expected<> {
    if (!node.as<Node::List>() || node.children.size() < min || node.children.size() > max) {
      return node.refuse("expected {}, not {}", values, node.describe());
    }
    items.clear();
    for (const Node& child : node.children) {
      if (auto done = read_item(child, items.emplace_back()); !done) return done;
    }
    return {};
  };
  return {values, read, [min](const std::vector<T>&) { return min > 0 ? "" : "`[]`"; }, item.fields};
}

/// Keys that the table leaves out keep the values they have.
template <typename T>
Type<T> table(const Keys<T>& keys) {
  return {"a table", [keys](const Node& node, T& target) { return keys.read(node, target); },
          [](const T&) { return "none"; }, keys.docs()};
}

/// A table whose keys the reference has listed already.
template <typename T>
Type<T> unlisted(Type<T> type) {
  type.fields.clear();
  return type;
}

/// `[kind.first]`, `[kind.second]` and so on, in the order of the file.
template <typename T>
Type<std::vector<Named<T>>> named_tables(const Keys<T>& keys) {
  const auto read = [keys](const Node& node, std::vector<Named<T>>& parts) {
    Expected<> done = check_named_tables(node);
    for (auto child = node.children.begin(); done && child != node.children.end(); ++child) {
      done = keys.read(*child, parts.emplace_back(Named<T>{.node = &*child}).value);
      if (!done) hint_at_misspelt_name(node, *child, done.error());
    }
    return done;
  };
  return {"named tables", read, [](const std::vector<Named<T>>&) { return "none"; }, keys.docs(), true};
}

}  // namespace flitlab::formats::scenario
