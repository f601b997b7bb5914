#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/time.h"
#include "formats/capture/output.h"

namespace flitlab::formats::views {

/// Writes a Value Change Dump (IEEE 1800 §21.7) in picoseconds, with GTKWave's string variables. Of the
/// changes that one instant brings, only the outcome is written.
class Vcd {
 public:
  enum class Type : std::uint8_t { kInteger, kReal, kString };
  enum class Variable : std::size_t {};

  /// Only the time from `from` to `until` is written, beginning with the values of that moment.
  Vcd(OutputFile& file, std::string_view version, Instant from, Instant until);

  // Declarations come first. Names are identifiers, without white space or `$`.
  void begin_scope(std::string_view name);
  void end_scope();
  Variable declare(Type type, std::string_view name);

  /// The changes that follow happen then. Time does not run back.
  void advance(Instant now);
  /// None: x.
  void set_integer(Variable variable, std::optional<std::uint64_t> value);
  void set_real(Variable variable, double value);
  /// Any byte that could end a value or begin a keyword becomes `_`.
  void set_string(Variable variable, std::string_view value);
  void finish(Instant end);

 private:
  static constexpr std::uint64_t kUnknown = ~std::uint64_t{0};

  struct State {
    Type type = Type::kInteger;
    std::string code;
    std::uint64_t integer = kUnknown;
    std::uint64_t written_integer = kUnknown;
    std::string text;  // Of the other types, with the letter that begins it.
    std::string written_text;
    bool touched = false;
  };

  State& touch(Variable variable);
  void write_changes();
  void write_value(State& state);
  void write_time(Instant at);

  OutputFile& file_;
  Instant from_;
  Instant until_;
  Instant now_;
  std::optional<std::int64_t> written_time_;  // None until the first values are out.
  std::vector<State> states_;
  std::vector<Variable> touched_;
};

}  // namespace flitlab::formats::views
