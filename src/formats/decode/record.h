#pragma once

#include <fmt/core.h>

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/rule.h"
#include "formats/decode/node.h"
#include "formats/intake/unit.h"

namespace flitlab::formats::decode {

struct Problem {
  /// An error is what a receiver refuses. A warning is what it ignores, or what the decoder had to assume.
  bool error = false;
  std::string_view sort;  ///< A literal that problems of one sort share. The summary counts by it.
  std::string text;

  bool operator==(const Problem&) const = default;
};

/// What one line or unit of the input turned out to be, or a message that units carried.
struct Record {
  intake::Origin origin;
  /// False when only a summary is wanted. Then `text` and `fields` are not read, and need not be made.
  bool detailed = true;
  bool doubtful = false;  ///< Some of its bits are unknown, so its codes prove nothing.

  std::string_view group;  ///< With `kind`, the literals that the summary counts it under.
  std::string_view kind;
  std::string text;  ///< What it means, in a sentence.
  Node fields;
  std::vector<Problem> problems;
  std::vector<Record> messages;
  std::string_view refusal;  ///< Why the input cannot be decoded at all.

  template <typename... Args>
  void error(fmt::format_string<const Args&...> cause, const Args&... args) {
    add_problem(true, cause, fmt::make_format_args(args...));
  }
  template <typename... Args>
  void warn(fmt::format_string<const Args&...> cause, const Args&... args) {
    add_problem(false, cause, fmt::make_format_args(args...));
  }
  void broke(const Rule& rule);
  /// Notes under `field` how a CRC or parity came out. False if it is known to be wrong.
  bool check(std::string_view field, bool holds) {
    if (detailed) fields.text(field, doubtful ? "unknown" : holds ? "ok" : "bad");
    return holds || doubtful;
  }

  /// An empty one for something that this holds.
  [[nodiscard]] Record part() const { return {.origin = origin, .detailed = detailed, .doubtful = doubtful}; }
  /// Makes the problems of `inner` this one's.
  void answer_for(Record& inner);
  void add_message(Record message);
  /// Turns the errors from the `first` problem on into warnings.
  void excuse(std::size_t first);

  [[nodiscard]] bool ok() const;
  void reset(const intake::Origin& next);

 private:
  void add_problem(bool is_error, fmt::string_view cause, fmt::format_args args);
};

/// A code that has a name.
struct Named {
  unsigned code = 0;
  std::string_view name;
};
/// Empty if it has none.
std::string_view name_of(std::span<const Named> names, std::uint64_t code);

}  // namespace flitlab::formats::decode
