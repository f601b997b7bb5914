#include "cli/fm_arguments.h"

#include <algorithm>
#include <cmath>
#include <sstream>

#include "formats/quantity.h"
#include "formats/text.h"

namespace flitlab::cli {
namespace {

/// No argument can hold this, so an empty one is told from none.
constexpr std::string_view kNotGiven{"\0", 1};

}  // namespace

Words::Words(std::string where, std::string_view pairs, std::span<const std::string> known)
    : where_{std::move(where)} {
  std::string spaced{pairs};
  std::ranges::replace(spaced, ',', ' ');
  std::istringstream stream{spaced};
  for (std::string pair; stream >> pair;) {
    const std::size_t equals = pair.find('=');
    const std::string key = pair.substr(0, equals);
    if (equals == std::string::npos) {
      refuse(key, "expected KEY=VALUE");
    } else if (std::ranges::count(known, key) == 0) {
      refuse(key, "unknown key; " + formats::suggestion(key, known));
    } else if (!texts_.emplace(key, pair.substr(equals + 1)).second) {
      refuse(key, "it is given twice");
    }
  }
}

Argument Words::option(const std::string& name, const std::string& value, const std::string& help) {
  return {name, value, help, &(texts_[name] = kNotGiven)};
}

Argument Words::required(const std::string& name, const std::string& value, const std::string& help) {
  return {name, value, help, &(texts_[name] = kNotGiven), true};
}

Argument Words::repeated(const std::string& name, const std::string& value, const std::string& help) {
  return {name, value, help, &lists_[name]};
}

Argument Words::flag(const std::string& name, const std::string& help) {
  return {name, "", help, &flags_[name]};
}

std::optional<std::string> Words::text(const std::string& name) const {
  const auto found = texts_.find(name);
  return found == texts_.end() || found->second == kNotGiven ? std::nullopt : std::optional{found->second};
}

std::string Words::needed(const std::string& name) {
  if (!text(name)) refuse(name, "this is missing");
  return text(name).value_or("0");
}

std::vector<std::string> Words::items(const std::string& name) const {
  std::vector<std::string> all;
  if (!text(name)) return all;
  std::istringstream stream{text(name).value() + ','};
  for (std::string item; std::getline(stream, item, ',');) all.push_back(item);
  return all;
}

std::uint64_t Words::whole(const std::string& name, const std::string& given, std::uint64_t max) {
  const std::optional<std::uint64_t> value = formats::parse_whole(given);
  if (value && *value <= max) return *value;
  refuse(name, fmt::format("expected a whole number from 0 to {}, not '{}'", max, given));
  return 0;
}

std::uint64_t Words::bytes(const std::string& name, const std::string& given, std::uint64_t unit) {
  const std::optional<std::uint64_t> value = formats::parse_exact_bytes(given);
  if (value && *value % unit == 0) return *value;
  refuse(name, fmt::format("expected a multiple of {}, not '{}'", formats::format_bytes(unit), given));
  return 0;
}

std::optional<std::size_t> Words::choice(const std::string& name, const std::vector<std::string>& choices) {
  const std::optional<std::string> given = text(name);
  if (!given) return std::nullopt;
  if (const auto found = std::ranges::find(choices, *given); found != choices.end())
    return found - choices.begin();
  refuse(name, fmt::format("expected {}, not '{}'", formats::either(choices), *given));
  return std::nullopt;
}

std::optional<bool> Words::boolean(const std::string& name) {
  const std::optional<std::size_t> index = choice(name, {"false", "true"});
  return index ? std::optional{*index == 1} : std::nullopt;
}

std::optional<Duration> Words::duration(const std::string& name) {
  const std::optional<std::string> given = text(name);
  if (!given) return std::nullopt;
  const double femtoseconds = formats::parse_femtoseconds(*given).value_or(0);
  if (femtoseconds >= 1e12 && femtoseconds <= 600e15) return Duration{std::llround(femtoseconds)};
  refuse(name, fmt::format("expected a time from 1ms to 600s, not '{}'", *given));
  return std::nullopt;
}

void Words::refuse(const std::string& name, const std::string& cause) {
  refuse(where_.empty() ? Error{name, cause} : Error{where_, fmt::format("{}: {}", name, cause)});
}

void Words::refuse(const Error& error) {
  if (!error_) error_ = error;
}

}  // namespace flitlab::cli
