#pragma once

#include <fmt/core.h>

#include <cstdint>
#include <deque>
#include <string>
#include <string_view>
#include <utility>

#include "base/time.h"

namespace flitlab::stimulus {

/// One table of a scenario, a key to a line.
class Table {
 public:
  explicit Table(std::string_view path) : text_{fmt::format("[{}]\n", path)} {}

  /// A number, a truth value, or TOML as it stands.
  template <typename Value>
  Table& set(std::string_view key, const Value& value) {
    text_ += fmt::format("{} = {}\n", key, value);
    return *this;
  }
  Table& quote(std::string_view key, std::string_view text) { return set(key, fmt::format("\"{}\"", text)); }
  Table& time(std::string_view key, Duration span) {
    using std::chrono::nanoseconds;
    if (span % nanoseconds{1} == Duration{}) return quote(key, fmt::format("{}ns", span / nanoseconds{1}));
    return quote(key, fmt::format("{}fs", span.count()));
  }

  [[nodiscard]] const std::string& text() const { return text_; }

 private:
  std::string text_;
};

/// The text of a scenario, with a blank line ahead of each table.
class Script {
 public:
  explicit Script(std::uint64_t seed) : seed_{seed} {}

  /// It stays where it is when more are added.
  Table& add(std::string_view kind, std::string_view name) {
    return tables_.emplace_back(fmt::format("{}.{}", kind, name));
  }

  [[nodiscard]] std::string text() const {
    std::string text = fmt::format("seed = {}\n", seed_);
    for (const Table& table : tables_) text += '\n' + table.text();
    return text;
  }

 private:
  std::uint64_t seed_;
  std::deque<Table> tables_;
};

}  // namespace flitlab::stimulus
