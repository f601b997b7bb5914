#include "support/vectors.h"

#include <filesystem>
#include <fstream>
#include <string>

namespace flitlab::testing {

std::optional<nlohmann::json> shared_vectors(std::string_view file) {
  std::ifstream in{std::filesystem::path{FLITLAB_SOURCE_DIR} / "../shared/vectors" / file};
  if (!in) return std::nullopt;
  return std::optional<nlohmann::json>{std::in_place, nlohmann::json::parse(in)};
}

std::uint64_t number(const nlohmann::json& value) {
  if (value.is_boolean()) return value.get<bool>() ? 1 : 0;
  return value.is_string() ? std::stoull(value.get<std::string>(), nullptr, 0) : value.get<std::uint64_t>();
}

}  // namespace flitlab::testing
