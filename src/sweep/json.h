#pragma once

#include <nlohmann/json.hpp>
#include <string>

namespace flitlab::sweep {

using Json = nlohmann::ordered_json;

/// On one line, in ASCII.
template <typename AnyJson>
std::string compact(const AnyJson& json) {
  return json.dump(-1, ' ', /*ensure_ascii=*/true, AnyJson::error_handler_t::replace);
}

}  // namespace flitlab::sweep
