#pragma once

#include <span>
#include <string>
#include <string_view>
#include <variant>

namespace flitlab::wire {

/// One field of something on the wire, for people and for JSON alike.
struct Decoded {
  std::string_view name;
  std::variant<bool, double, std::string> value;

  bool operator==(const Decoded&) const = default;
};

/// "max=32 retimer flex=io+mem". A flag is its name if set, and nothing if clear.
std::string describe(std::span<const Decoded> fields);

}  // namespace flitlab::wire
