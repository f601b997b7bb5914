#pragma once

#include <cstdint>

namespace flitlab::check {

/// The count that a sequence number stands for: the one nearest to `near`.
constexpr std::int64_t unwrap(unsigned number, std::int64_t modulus, std::int64_t near) {
  const std::int64_t ahead = ((number - near) % modulus + modulus) % modulus;
  return near + (ahead <= modulus / 2 ? ahead : ahead - modulus);
}

}  // namespace flitlab::check
