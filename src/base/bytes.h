#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <vector>

#include "base/field.h"

namespace flitlab {

using Bytes = std::vector<std::uint8_t>;

static_assert(std::endian::native == std::endian::little, "whole words are copied to and from the wire");

/// The little-endian word at the start of `bytes`.
template <Word T>
T load(std::span<const std::uint8_t> bytes) {
  ensure(bytes.size() >= sizeof(T), "a word lies inside its buffer");
  T word;
  std::memcpy(&word, bytes.data(), sizeof word);
  return word;
}

template <Word T>
void store(std::span<std::uint8_t> bytes, T word) {
  ensure(bytes.size() >= sizeof(T), "a word lies inside its buffer");
  std::memcpy(bytes.data(), &word, sizeof word);
}

}  // namespace flitlab
