#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "mgmt/client/answer.h"
#include "wire/cci/fm_api.h"

// From the fields of payloads to the values of an Answer.

namespace flitlab::mgmt::client {

inline Value number(std::uint64_t value) { return value; }
/// The name with that index, or the number as text if there is none.
Value word(unsigned index, std::initializer_list<std::string_view> names);
std::string hex_digits(std::span<const std::uint8_t> bytes);
/// The IDs whose bits are set.
std::vector<std::uint8_t> ids_in(const std::array<std::uint8_t, 32>& mask);

Row row_of(const wire::cci::PortState& port);
/// Its state, port and logical device.
Row row_of(const wire::cci::VppbInfo& vppb);

/// From `at` on, and no more than `most`.
template <typename T>
std::vector<T> page(const std::vector<T>& items, std::size_t at, std::size_t most) {
  const auto part = std::span{items}.subspan(at, std::min(most, items.size() - at));
  return {part.begin(), part.end()};
}

/// For a list that ends before its count does, or does not move on.
tl::unexpected<Failure> broken_list(const wire::cci::Command& command);

}  // namespace flitlab::mgmt::client
