#include "wire/decoded.h"

#include <fmt/core.h>

namespace flitlab::wire {

std::string describe(std::span<const Decoded> fields) {
  std::string text;
  for (const auto& [name, value] : fields) {
    const bool* const flag = std::get_if<bool>(&value);
    if (flag != nullptr && !*flag) continue;
    text.append(text.empty() ? "" : " ").append(name);
    if (flag == nullptr)
      text += std::visit([](const auto& shown) { return fmt::format("={}", shown); }, value);
  }
  return text;
}

}  // namespace flitlab::wire
